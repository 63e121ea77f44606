"""Templates, in which every value is escaped, and the stylesheet that they share."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from workbench.errors import ago, counted
from workbench.reports.highlight import marked
from workbench.reports.tables import data_table, error_rows, value_html
from workbench.rules.values import format_value

_FOLDER = Path(__file__).parent
STYLESHEET = (_FOLDER / "style.css").read_text(encoding="utf-8")

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_LOOKS = {
    "Passed": ("good", "✓"),
    "Failed": ("bad", "✕"),
    "Error": ("bad", "!"),
    "Not checked": ("warn", "?"),
    "Warning": ("warn", "!"),
    "Waiting": ("info", "…"),
    "Running": ("info", "…"),
    "Information Collected": ("info", "i"),
}


def look(status: str) -> tuple[str, str]:
    """The tone and the icon of a run's status or a rule's result."""
    return _LOOKS.get(status, ("plain", "–"))


def pill(status: str) -> Markup:
    return Markup('<span class="wb-pill wb-{}"><span aria-hidden="true">{}</span> {}</span>').format(
        *look(status), status
    )


def signed(number: object) -> str:
    text = format_value(number)
    return text.replace("-", "−") if text.startswith("-") else f"+{text}" if number else text


def share(part: float) -> str:
    """Never 100% or 0% unless it is."""
    if 0 < part < 0.001:
        return "<0.1%"
    return f"{part:.0%}" if part in (0, 1) else f"{min(part, 0.999):.1%}"


def fate(kind: str) -> str:
    """A cause's kind, in words that can follow a number of rows."""
    return {"in none": "in no branch", "in both": "in two branches", "null": "NULL"}.get(kind, kind)


def moment(time: datetime) -> str:
    """In the time zone of this machine, which is named."""
    return f"{time.astimezone():%Y-%m-%d %H:%M %Z}"


def fit_for_xml(text: str) -> str:
    """XML has no way to hold most control characters."""
    return _NOT_XML.sub("�", text)


_FILTERS: dict[str, Callable[..., Any]] = {
    "number": format_value,
    "share": share,
    "signed": signed,
    "counted": counted,
    "moment": moment,
    "pill": pill,
    "look": look,
    "fate": fate,
    "error_rows": error_rows,
}


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, _FOLDER / "templates"]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(_FILTERS)
    environment.globals.update(ago=ago, data_table=data_table, marked=marked, value=value_html)
    return environment


def render(template: str | Path, /, **values: Any) -> Markup:
    """A template of reports/templates by its name, or any other by its path. It may import the former."""
    path = _FOLDER / "templates" / template
    return Markup(_environment(path.parent).get_template(path.name).render(values))
