"""Values as the cells of a sheet. Text is always an inline string, which Excel never runs."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from numbers import Integral
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_col_to_name

from workbench.errors import WorkbenchError

MOST_ROWS, LONGEST_TEXT = 1_048_576, 32_767
_DIGITS = 15
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True)
class Calendar:
    """How a workbook holds dates."""

    epoch: datetime
    date_style: int
    moment_style: int


def rows_xml(
    rows: Iterable[Sequence[object]], first: int, places: Sequence[int], calendar: Calendar
) -> Iterator[str]:
    """`places` are the columns, from 0, that the values go to, in rising order."""
    letters = [xl_col_to_name(place) for place in places]
    for number, row in enumerate(rows, first):
        if number > MOST_ROWS:
            raise WorkbenchError(f"A sheet holds at most {MOST_ROWS:,} rows. Write CSV or Parquet.")
        cells = (
            f'<c r="{letter}{number}"{_cell(value, calendar)}</c>'
            for letter, value in zip(letters, row, strict=True)
            if value is not None
        )
        yield f'<row r="{number}">{"".join(cells)}</row>'


def _cell(value: object, calendar: Calendar) -> str:
    """What Excel would change, such as a 16th digit or a time zone, is written as text."""
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, bool):
        return f' t="b"><v>{int(value)}</v>'
    if isinstance(value, float) and math.isfinite(value):
        return f"><v>{float(value)!r}</v>"
    if isinstance(value, Integral | Decimal):
        shown = f"{value:f}" if isinstance(value, Decimal) else str(value)
        digits = shown.rstrip("0") if "." in shown else shown
        exact = shown[-1].isdigit() and len(digits.lstrip("-0.").replace(".", "")) <= _DIGITS
        return f"><v>{shown}</v>" if exact else _text(shown)
    if isinstance(value, date):
        timed = isinstance(value, datetime)
        moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
        # Excel takes 1900 for a leap year, so its first weeks are out by a day.
        if not moment.tzinfo and not moment.microsecond and moment.year > calendar.epoch.year + 1:
            days = (moment - calendar.epoch) / timedelta(days=1)
            return f' s="{calendar.moment_style if timed else calendar.date_style}"><v>{days!r}</v>'
    return _text(str(value))


def _text(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise WorkbenchError(f"A cell holds at most {LONGEST_TEXT:,} characters. Write CSV or Parquet.")
    written = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    return f' t="inlineStr"><is><t xml:space="preserve">{written}</t></is>'
