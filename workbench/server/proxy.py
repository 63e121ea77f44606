"""What a reverse proxy says of a request, believed only when the request comes from that proxy."""

import hmac
import ipaddress

from tornado.httputil import HTTPServerRequest

from workbench.server.options import Options
from workbench.store.datastores import secret

SECRET_HEADER = "X-Workbench-Proxy-Secret"


class Proxy:
    def __init__(self, options: Options) -> None:
        self._addresses = {ipaddress.ip_address(address) for address in options.proxies}
        self._sign_on_header = options.sign_on_header
        self._secret = secret(options.proxy_secret_env) if options.proxy_secret_env else None

    def signed_on_name(self, request: HTTPServerRequest) -> str | None:
        name = self._header(request, self._sign_on_header) if self._sign_on_header else ""
        # HTTP headers arrive as Latin-1, and proxies send UTF-8.
        return name.encode("latin-1").decode(errors="replace") or None

    def client_address(self, request: HTTPServerRequest) -> str:
        # The proxy appends the address that it saw. The client may have written all before it.
        return self._header(request, "X-Forwarded-For").rpartition(",")[2].strip() or str(request.remote_ip)

    def is_secure(self, request: HTTPServerRequest) -> bool:
        return "https" in (request.protocol, self._header(request, "X-Forwarded-Proto"))

    def _header(self, request: HTTPServerRequest, name: str) -> str:
        if ipaddress.ip_address(str(request.remote_ip)) not in self._addresses:
            return ""
        given = request.headers.get(SECRET_HEADER, "").encode("latin-1")
        if self._secret is not None and not (given and hmac.compare_digest(given, self._secret.encode())):
            return ""
        return request.headers.get(name, "")
