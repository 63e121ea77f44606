"""Sending mail through the workspace's SMTP server."""

import smtplib
import ssl
from collections.abc import Mapping, Sequence
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from workbench.errors import WorkbenchError
from workbench.settings import Smtp
from workbench.store.datastores import secret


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
    if smtp is None:
        raise WorkbenchError("No mail server is set. Add smtp: with host and sender to workspace.yaml.")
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
        refused = _deliver(smtp, message, timeout)
    except (OSError, ValueError) as error:
        raise WorkbenchError(f"Could not send mail through {smtp.host}:{smtp.port}: {error}") from None
    if refused:
        raise WorkbenchError(f"{smtp.host} refused {', '.join(refused)}; the others were sent the mail.")


def _deliver(smtp: Smtp, message: EmailMessage, timeout: float) -> list[str]:
    trust = ssl.create_default_context(cafile=smtp.ca_file)
    with (
        smtplib.SMTP_SSL(smtp.host, smtp.port, timeout=timeout, context=trust)
        if smtp.security == "tls"
        else smtplib.SMTP(smtp.host, smtp.port, timeout=timeout)
    ) as server:
        if smtp.security == "starttls":
            server.starttls(context=trust)
        if smtp.user:
            server.login(smtp.user, secret(smtp.password_env or "WORKBENCH_SMTP_PASSWORD"))
        return list(server.send_message(message))
