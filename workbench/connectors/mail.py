"""Sending mail through the workspace's SMTP server."""

import re
import smtplib
import ssl
import time
from base64 import b64encode
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path
from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench.settings import Smtp

_PAUSES = (0.5, 2, None)
"""Seconds to wait after each try at which the server says to try again."""
_AUTHENTICATED, _GO_ON = 235, 334
_NO_MAILBOX = (550, 551, 553)
_POLICY = re.compile(r"\b5\.7\.\d|relay(?:ing| access| not)|to relay|sender", re.IGNORECASE)
"""Servers give the same codes when it is the sender whom they refuse, which an administrator can mend."""


class Reply(NamedTuple):
    code: int
    words: str
    to_address: bool = False
    """It answers one address, and not the login or the message."""

    @classmethod
    def of(cls, code: int, words: bytes | str, to_address: bool = False) -> "Reply":
        return cls(code, words.decode(errors="replace") if isinstance(words, bytes) else words, to_address)

    @property
    def is_final(self) -> bool:
        return self.to_address and self.code in _NO_MAILBOX and not _POLICY.search(self.words)


class Refused(WorkbenchError):
    """The server did not take the mail for these addresses, and took it for any others."""

    def __init__(self, host: str, replies: Mapping[str, Reply], others: bool) -> None:
        by_reply: dict[Reply, list[str]] = {}
        for address, reply in replies.items():
            by_reply.setdefault(reply, []).append(address)
        said = " and ".join(f"to {', '.join(to)} ({each.code} {each.words})" for each, to in by_reply.items())
        rest = " The others were sent it." if others else ""
        super().__init__(f"{host} refused the mail {said}.{rest}")
        self.addresses = tuple(replies)
        self.worth_retrying = tuple(address for address, reply in replies.items() if not reply.is_final)


def usable(smtp: Smtp | None) -> Smtp:
    """Raises if a setting is missing. The server is not called."""
    if smtp is None:
        raise WorkbenchError("No mail server is set. Add smtp: with host and sender to workspace.yaml.")
    if smtp.ca_file and not Path(smtp.ca_file).exists():
        raise WorkbenchError(f"There is no file {smtp.ca_file}. Mend ca_file under smtp: in workspace.yaml.")
    if smtp.user:
        _password(smtp)
    return smtp


def _password(smtp: Smtp) -> str:
    from workbench.store.datastores import secret

    return secret(smtp.password_env or "WORKBENCH_SMTP_PASSWORD")


def send_mail(
    smtp: Smtp | None,
    to: Sequence[str],
    subject: str,
    text: str,
    html: str | None = None,
    timeout: float = 30,
    images: Mapping[str, bytes] | None = None,
) -> None:
    """`images` are the PNGs that `html` shows, by their content ids."""
    smtp = usable(smtp)
    try:
        message = EmailMessage()
        message["From"], message["To"] = smtp.sender, ", ".join(to)
        message["Subject"] = " ".join(subject.split())
        message["Date"], message["Message-ID"] = formatdate(localtime=True), make_msgid(domain=smtp.host)
        message.set_content(text)
        if html:
            message.add_alternative(html, subtype="html")
            *_, page = message.iter_parts()
            for content_id, png in (images or {}).items():
                page.add_related(png, "image", "png", cid=f"<{content_id}>")
        refused = _deliver(smtp, message, to, timeout)
    except (OSError, ValueError) as error:
        raise WorkbenchError(f"Could not send mail through {smtp.host}:{smtp.port}: {error}") from None
    if refused:
        raise Refused(smtp.host, refused, others=len(refused) < len(set(to)))


def _deliver(smtp: Smtp, message: EmailMessage, to: Sequence[str], timeout: float) -> dict[str, Reply]:
    """Gives the addresses that were refused. A reply from 400 to 499 means "not now" (RFC 5321)."""
    refused: dict[str, Reply] = {}
    waiting = list(to)
    for pause in _PAUSES:
        try:
            replies = _try_once(smtp, message, waiting, timeout)
        except OSError as error:
            if not refused:
                raise
            replies = dict.fromkeys(waiting, Reply(0, str(error)))
        refused = {address: reply for address, reply in refused.items() if address not in waiting} | replies
        waiting = [address for address, reply in replies.items() if reply.code // 100 == 4]
        if not (waiting and pause):
            break
        time.sleep(pause)
    return refused


def _try_once(smtp: Smtp, message: EmailMessage, to: Sequence[str], timeout: float) -> dict[str, Reply]:
    trust = ssl.create_default_context(cafile=smtp.ca_file)
    try:
        with closing(
            smtplib.SMTP_SSL(smtp.host, smtp.port, timeout=timeout, context=trust)
            if smtp.security == "tls"
            else smtplib.SMTP(smtp.host, smtp.port, timeout=timeout)
        ) as server:
            if smtp.security == "starttls":
                server.starttls(context=trust)
            if smtp.user:
                _log_in(server, smtp.user, _password(smtp))
            refused = server.send_message(message, to_addrs=to)
            # The mail is sent, however the server takes its leave.
            with suppress(OSError):
                server.quit()
            return {address: Reply.of(*reply, to_address=True) for address, reply in refused.items()}
    except smtplib.SMTPRecipientsRefused as error:
        # On a 421, smtplib gives up at that address and has sent to nobody.
        last = list(error.recipients.values())[-1]
        return {address: Reply.of(*error.recipients.get(address, last), to_address=True) for address in to}
    except smtplib.SMTPResponseException as error:
        return dict.fromkeys(to, Reply.of(error.smtp_code, error.smtp_error))


def _log_in(server: smtplib.SMTP, user: str, password: str) -> None:
    """smtplib encodes a login as ASCII, where RFC 4616 says UTF-8."""
    if (user + password).isascii():
        server.login(user, password)
        return
    server.ehlo_or_helo_if_needed()
    plain = "PLAIN" in server.esmtp_features.get("auth", "").upper().split()
    code, words = server.docmd("AUTH", "PLAIN" if plain else "LOGIN")
    for answer in [f"\0{user}\0{password}"] if plain else [user, password]:
        if code == _GO_ON:
            code, words = server.docmd(b64encode(answer.encode()).decode())
    if code != _AUTHENTICATED:
        raise smtplib.SMTPAuthenticationError(code, words)
