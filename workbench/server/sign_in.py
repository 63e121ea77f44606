"""Signing in and out."""

import asyncio
import re

from workbench.accounts.throttle import TooManyAttempts, attempt_sign_in
from workbench.server.handler import Handler

_WITHIN_THE_SITE = re.compile(r"[\w-]*(\?[!-~]*)?", re.ASCII)


class SignIn(Handler):
    def get(self) -> None:
        if self.current_user:
            self._go_on()
        else:
            self._show_form()

    async def post(self) -> None:
        identity = self.site.identity
        name = self.get_body_argument("name", "")
        password = self.get_body_argument("password", "", strip=False)
        address = identity.proxy.client_address(self.request)
        try:
            user = await asyncio.to_thread(attempt_sign_in, identity.accounts, name, password, address)
        except TooManyAttempts as refusal:
            self.set_status(429)
            self._show_form(name, str(refusal))
            return
        if user is None:
            self._show_form(name, "Wrong name or password.")
            return
        # Whoever used this browser before is signed out, with their pages.
        identity.sign_out(self)
        identity.sign_in(self, user)
        self._go_on()

    def _show_form(self, name: str = "", problem: str = "") -> None:
        self.finish(self.html("sign_in.html", "Sign in", name=name, problem=problem))

    def _go_on(self) -> None:
        wanted = self.get_query_argument("next", "")
        within = wanted if _WITHIN_THE_SITE.fullmatch(wanted) else ""
        self.redirect(self.site.options.base_url + within, status=303)


class SignOut(Handler):
    def post(self) -> None:
        self.site.identity.sign_out(self)
        self.site.kernels.close_revoked()
        self.redirect(f"{self.site.options.base_url}sign-in", status=303)
