"""Posting a message to a chat channel or a webhook, through Apprise."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from urllib.parse import parse_qsl, urlencode, urlsplit

from workbench.errors import WorkbenchError
from workbench.settings import Channel

_MENTION_OR_LINK = re.compile(r"@(?=\S)|<(?=[^\s=>])|\](?=\()|:(?=//)")
_STATUS = re.compile(r"error=(\d{3})\b")


def address_of(channel: Channel) -> str:
    """Raises unless there is one, and the means to post to it."""
    address = (channel.url or os.environ.get(channel.url_env or "", "")).strip()
    if not address:
        raise WorkbenchError(f"Set the environment variable {channel.url_env} to the channel's address.")
    if not find_spec("apprise"):
        raise WorkbenchError(
            "wb.Notify needs Apprise. Install the workbench with its extra: pip install '.[notify]'."
        )
    return address


def post(channel: Channel, title: str, text: str, link: str = "") -> None:
    """No error holds the channel's address."""
    address = address_of(channel)
    import apprise

    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Steward Workbench", image_url_mask=""))
    body = f"{_inert(text)}\n{link}".strip()
    with _diverted_logs() as logged:
        if not (sender.add([address]) or sender.add([_as_json_webhook(address)])):
            raise WorkbenchError("The channel's address is not a webhook's URL, nor one that Apprise knows.")
        sent = sender.notify(body, _inert(title), apprise.NotifyType.FAILURE, apprise.NotifyFormat.TEXT)
    if not sent:
        status = _STATUS.search(" ".join(logged))
        raise WorkbenchError(
            f"The channel answered with status {status[1]}." if status else "The channel did not take it."
        )


@contextmanager
def _diverted_logs() -> Iterator[list[str]]:
    """Apprise and urllib3 log the addresses that they are given."""
    logged: list[str] = []
    loggers = [logging.getLogger(name) for name in ("apprise", "urllib3.connectionpool")]

    def divert(record: logging.LogRecord) -> bool:
        logged.append(record.getMessage())
        return False

    for logger in loggers:
        logger.addFilter(divert)
    try:
        yield logged
    finally:
        for logger in loggers:
            logger.removeFilter(divert)


def _inert(text: str) -> str:
    """Apprise escapes Markdown but not mentions. A space of no width breaks those, and links."""
    return _MENTION_OR_LINK.sub("\\g<0>\u200b", text)


def _as_json_webhook(address: str) -> str:
    """Apprise passes on the parameters that start with a dash, and takes the others for its own."""
    if not address.lower().startswith(("http://", "https://")):
        return address
    parts = urlsplit(address)
    query = urlencode([(f"-{name}", value) for name, value in parse_qsl(parts.query, keep_blank_values=True)])
    return parts._replace(scheme=parts.scheme.replace("http", "json"), query=query).geturl()
