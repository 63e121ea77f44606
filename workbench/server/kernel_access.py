"""All that a browser may do with a kernel: find its own, work its widgets, and stop it."""

import json
import logging
from typing import Any

from jupyter_server.services.kernels.connection.base import deserialize_msg_from_ws_v1
from tornado.web import HTTPError
from voila.tornado.kernel_websocket_handler import VoilaKernelWebsocketHandler

from workbench.server.handler import Handler
from workbench.server.kernels import OpenPage

_log = logging.getLogger(__name__)
_PROTOCOL = "v1.kernel.websocket.jupyter.org"
_WIDGET_MESSAGES = {"comm_msg", "comm_close", "comm_info_request", "kernel_info_request"}


class _OwnKernel(Handler):
    opened: OpenPage

    def prepare(self) -> None:
        visitor, opened = self.current_user, self.site.kernels.find(self.path_kwargs["kernel_id"])
        if not (visitor and opened and opened.kernel) or opened.owner.user.name != visitor.user.name:
            raise HTTPError(403)
        self.opened = opened


class KernelModel(_OwnKernel):
    def get(self, kernel_id: str) -> None:
        self.finish(self.site.kernels.manager.kernel_model(kernel_id))  # type: ignore[no-untyped-call]


class StopKernel(_OwnKernel):
    """Voilà calls this as a page is left."""

    def prepare(self) -> None:
        # The page's socket may have closed first, and taken the kernel with it.
        if self.site.kernels.find(self.path_kwargs["kernel_id"]):
            super().prepare()

    def post(self, kernel_id: str) -> None:
        if opened := self.site.kernels.find(kernel_id):
            self.site.kernels.close(opened)
        self.set_status(204)


class KernelSocket(_OwnKernel, VoilaKernelWebsocketHandler):  # type: ignore[misc]
    # Tornado's own pings, in seconds: they keep a proxy's connection open, and find a tab that has died.
    ping_interval = ping_timeout = 45

    def prepare(self) -> None:
        super().prepare()
        if self.opened.socket or self.opened.last_used is None:
            raise HTTPError(409)
        # Messages are checked in this form only, so they must never be read in the older one.
        if _PROTOCOL not in map(str.strip, self.request.headers.get("Sec-WebSocket-Protocol", "").split(",")):
            raise HTTPError(400)

    async def open(self, kernel_id: str) -> None:
        if self.opened.socket or not self.site.kernels.find(kernel_id):
            self.close()
            return
        self.opened.socket = self
        self.set_nodelay(True)
        await self.connection.connect()

    def on_message(self, frame: str | bytes) -> None:
        if self.site.kernels.find(self.opened.id) and _is_for_a_widget(frame):
            self.opened.touch()
            super().on_message(frame)

    def write_message(self, message: Any, binary: bool = False) -> Any:
        if self.ws_connection is None or not isinstance(message, bytes):
            return None
        _, kind, packed = _parts(message)
        content = json.loads(packed) if kind in ("error", "stream") else {}
        if kind == "error" or content.get("name") == "stderr":
            # Tracebacks quote code and data, so they go to the log instead.
            text = content.get("text") or "\n".join(content.get("traceback", ()))
            _log.error("%s: %s", self.opened.page.notebook, text)
            return None
        return super().write_message(message, binary)

    def on_close(self) -> None:
        if self.opened.socket is self:
            super().on_close()
            self.site.kernels.close(self.opened)


def _is_for_a_widget(frame: str | bytes) -> bool:
    if not isinstance(frame, bytes):
        return False
    try:
        channel, kind, content = _parts(frame)
        # Any other target would let the browser make widgets of its own choice in the kernel.
        reads_state = kind == "comm_open" and json.loads(content)["target_name"] == "jupyter.widget.control"
        return channel == "shell" and (kind in _WIDGET_MESSAGES or reads_state)
    except (ValueError, LookupError, TypeError):
        return False


def _parts(frame: bytes) -> tuple[str, str, bytes]:
    """The channel, the type and the packed content of a message."""
    # The frame states how many parts it has, and the parser would count to any number.
    if 8 * int.from_bytes(frame[:8], "little") > len(frame):
        raise ValueError("More parts than bytes")
    channel, (header, _, _, content, *_) = deserialize_msg_from_ws_v1(frame)  # type: ignore[no-untyped-call]
    return channel, json.loads(header)["msg_type"], content
