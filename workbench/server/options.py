"""How the dashboards are served."""

import ipaddress
import re
import ssl
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError


@dataclass(frozen=True)
class Options:
    host: str = "127.0.0.1"
    port: int = 8866
    """0 takes any free port."""
    prefix: str = "/"
    certificate: Path | None = None
    key: Path | None = None
    proxies: tuple[str, ...] = ()
    """The addresses whose forwarding headers are believed."""
    sign_on_header: str | None = None
    proxy_secret_env: str | None = None
    max_pages: int = 60
    max_pages_per_user: int = 10
    idle_minutes: float = 30

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*/", self.base_url, re.ASCII):
            raise WorkbenchError(f"{self.prefix!r} cannot be a prefix. Write it like /stewards/.")
        for proxy in self.proxies:
            try:
                ipaddress.ip_address(proxy)
            except ValueError:
                raise WorkbenchError(f"Give the proxy as an IP address, not as {proxy!r}.") from None
        if (self.sign_on_header or self.proxy_secret_env) and not self.proxies:
            raise WorkbenchError("Name the proxy that may sign people in: add --proxy ADDRESS.")
        if self.key and not self.certificate:
            raise WorkbenchError("A key needs its certificate: add --certificate FILE.")

    @property
    def base_url(self) -> str:
        path = self.prefix.strip("/")
        return f"/{path}/" if path else "/"

    def url(self, port: int) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.certificate else 'http'}://{host}:{port}{self.base_url}"

    def tls(self) -> ssl.SSLContext | None:
        if self.certificate is None:
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(self.certificate, self.key)
        except OSError as error:
            raise WorkbenchError(
                f"Cannot use the certificate {self.certificate}: {error.strerror}.\n"
                "Give it and its key as PEM files, with --certificate and --key."
            ) from error
        return context
