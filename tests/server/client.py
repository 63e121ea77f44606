"""Talks to a server that the test started, as a browser would."""

import json
import re
import uuid

import pytest
import requests
from jupyter_server.services.kernels.connection.base import (
    deserialize_msg_from_ws_v1,
    serialize_msg_to_ws_v1,
)
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.browser.served import PASSWORD

PROTOCOL = "v1.kernel.websocket.jupyter.org"


class Client(requests.Session):
    def __init__(self, server, name=None):
        super().__init__()
        self.url, self.trust_env = server.url, False
        if name:
            assert self.sign_in(name).status_code == 303

    def fetch(self, path, method="GET", **options):
        return self.request(method, self.url + path, allow_redirects=False, **options)

    def submit(self, path, headers=None, **fields):
        if "_xsrf" not in self.cookies:
            self.fetch("sign-in")
        return self.fetch(path, "POST", data={"_xsrf": self.cookies["_xsrf"], **fields}, headers=headers)

    def sign_in(self, name, password=PASSWORD, path="sign-in", headers=None):
        return self.submit(path, headers, name=name, password=password)

    def open(self, path):
        """The id of the page's kernel."""
        return re.search(r'"kernelId": "(.+?)"', self.fetch(path).text)[1]

    def socket(self, kernel, subprotocols=(PROTOCOL,), **options):
        return connect(
            f"ws{self.url.removeprefix('http')}api/kernels/{kernel}/channels?session_id={uuid.uuid4()}",
            additional_headers={
                "Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())
            },
            subprotocols=subprotocols,
            proxy=None,
            **options,
        )


def send(socket, kind, content, channel="shell", metadata=None):
    header = {"msg_id": uuid.uuid4().hex, "msg_type": kind, "session": "test", "version": "5.3"}
    parts = [json.dumps(part).encode() for part in (header, {}, metadata or {}, content)]
    socket.send(serialize_msg_to_ws_v1(parts, channel))


def receive_until(socket, kind):
    """Every message up to the first of that type, as (type, type of its request, content)."""
    seen = []
    while not seen or seen[-1][0] != kind:
        header, parent, _, content = map(json.loads, deserialize_msg_from_ws_v1(socket.recv(60))[1][:4])
        seen.append((header["msg_type"], parent.get("msg_type"), content))
    return seen


def closing_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        receive_until(socket, "nothing")
    return closed.value.rcvd.code
