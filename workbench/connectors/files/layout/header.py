"""Finds the line that names the columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from workbench.connectors.files.limits import MOST_COLUMNS
from workbench.connectors.files.types.dates import looks_like_a_date
from workbench.connectors.files.types.numbers import marks_of
from workbench.errors import WorkbenchError

_MOST_TITLE_ROWS = 30
_YEAR = re.compile("(19|20)[0-9]{2}")
NO_VALUE = frozenset({"", "-", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None"})
"""Spellings of a missing value, which fit a column of any kind."""
_CODE = re.compile("[A-Za-z]+ ?[0-9]+")
_UNIT = re.compile(
    r"[(\[][^0-9]{1,20}[)\]]|(?:in )?(?:[-$€£¥%]|EUR|USD|GBP|CHF|°[CF]|[kcm]?[gml][²³]?|pcs|days|h|t)"
)
Cells = Sequence[str]


def filled(cells: Sequence[str | None]) -> list[str]:
    """The cells that have a value, trimmed."""
    return list(filter(None, map(str.strip, filter(None, cells))))


def kind_of(text: str) -> str:
    text = text.strip()
    if text.isdecimal() or (
        marks_of(text, declared=" " in text or not text[:1].isalpha()) and not _CODE.fullmatch(text)
    ):
        return "number"
    return "date" if looks_like_a_date(text) else "word"


def is_rule(cells: Sequence[str | None]) -> bool:
    return bool(re.fullmatch("[-+ ]*--[-+ ]*|==[= ]*", "".join(filled(cells))))


def _names_columns(cells: Cells) -> bool:
    names = filled(cells)
    values = [name for name in names if kind_of(name) == "number" and not _YEAR.fullmatch(name)]
    return not values and kind_of(names[0]) == "word"


def header_position(rows: Sequence[tuple[int, Cells]], height: Callable[[Cells], int]) -> int | None:
    """Which of these numbered rows, each with some value, is the header. None if that cannot be told."""
    for position, ((_, cells), (_, under)) in enumerate(pairwise(rows[:_MOST_TITLE_ROWS])):
        if len(filled(cells)) == len(filled(under)) > 1 and is_rule(under) and _names_columns(cells):
            return position
    counts = [len(filled(cells)) for _, cells in rows[: 2 * _MOST_TITLE_ROWS]]
    for position, (line, cells) in enumerate(rows[:_MOST_TITLE_ROWS]):
        below = sorted(counts[position + 1 :])
        if not below:
            break
        # High enough to pass over further titles, and low enough to pass over a broken line.
        usual = below[(len(below) - 1) * 3 // 4]
        count, first = counts[position], filled(cells)[0]
        set_off = rows[position + 1][0] > line + height(cells)
        remark = first.startswith("#") or first.endswith(":") or set_off
        unnamed_index = not cells[0].strip() and count == usual - 1 and not remark
        labelled = count <= 2 and first.endswith(":") and not all(filled(c)[0].endswith(":") for _, c in rows)
        if labelled and not position and count >= usual and not set_off:
            # A form's questions end in colons too.
            if count == 2 and filled(cells)[1].endswith(":"):
                return 0
            if all(_names_columns(later) for _, later in rows[1:]):
                return None
        short = count < usual and not unnamed_index and (remark or 2 * count <= usual)
        if not (labelled or short or _is_above_a_header(rows[position:], counts[position:], usual, set_off)):
            break
    is_plain = position == 0 or (_names_columns(cells) and not _recurs(cells, rows[position:]))
    return position if is_plain else None


def _recurs(cells: Cells, rows: Sequence[tuple[int, Cells]]) -> bool:
    """Most of its names are values in other rows, so it may be one of them."""
    names = filled(cells)
    others = (texts for _, row in rows if (texts := filled(row)) != names)
    return 2 * len(set(names) & {text for texts in others for text in texts}) > len(names)


def _is_above_a_header(
    rows: Sequence[tuple[int, Cells]], counts: Sequence[int], usual: int, set_off: bool
) -> bool:
    """A title in several cells, as in "Account,12345" or the date, name and page number of an SAP list."""
    if set_off and not _names_columns(rows[0][1]) and _names_columns(rows[1][1]):
        return True
    full = next(n for n, count in enumerate(counts) if count >= usual)
    if not 0 < full < len(rows) - 1 or not rows[0][1][0].strip():
        return False
    return _names_columns(rows[full][1]) and not _names_columns(rows[full + 1][1])


def _shape(text: str) -> str:
    """What the values of a column have in common, such as "number" or "A9999". Nothing, for plain words."""
    if (kind := kind_of(text)) != "word":
        return kind
    if re.fullmatch(r"\S+@\S+\.\w+", text):
        return "email"
    return (
        re.sub("[0-9]", "9", re.sub("[A-Z]", "A", re.sub("[a-z]", "a", text)))
        if re.search("[0-9]{2}", text)
        else ""
    )


def looks_like_data(header: Cells, body: Sequence[Cells]) -> bool:
    """Each column of numbers, dates or codes starts with one more of the same; or a name is a value below."""
    names = filled(header)
    if names == [str(number) for number in range(len(names))] and len(names) > 1:
        return False
    if not body:
        return bool(names) and not _names_columns(header)
    alike, recurs = [], False
    rows = [cells for cells in body if filled(cells) != names and len(cells) == len(header)]
    for position, name in enumerate(map(str.strip, header)):
        below = filled([cells[position] for cells in rows])
        shapes = set(map(_shape, below[:5]))
        recurs = recurs or (len(name) > 1 and name in below)
        if len(shapes) == 1 and "" not in shapes and name:
            year = _YEAR.fullmatch(name) and not all(map(_YEAR.fullmatch, below[:5]))
            alike.append(_shape(name) in shapes and not year)
    return all(alike) if alike else recurs and len(names) > 1


def second_header(cells: Cells, below: Sequence[Cells]) -> str | None:
    """Why the line under the header is no row: it has units, or a name above each column of numbers."""
    kinds = [{kind_of(text) for row in below for text in filled(row[n : n + 1])} for n in range(len(cells))]
    typed = [n for n, found in enumerate(kinds) if found in ({"number"}, {"date"})]
    if all(_UNIT.fullmatch(cell.strip()) and n in typed for n, cell in enumerate(cells) if cell.strip()):
        return "It holds units, not values."
    names = [name for name in filled([cells[n] for n in typed]) if name not in NO_VALUE]
    are_names = (
        names and len(below) > 1 and all(kind_of(name) == "word" and not _shape(name) for name in names)
    )
    if are_names and (len(set(names)) > 1 or not cells[0].strip()):
        return (
            "It has names where the rows have numbers or dates. If it is the header, give header= its number."
        )
    return None


def distinct_names(names: Sequence[str], where: str) -> list[str]:
    """A name that comes again gets a number: Amount, Amount_2.

    Names that differ only in case all get one, by their spelling, so that none is taken for the other.
    """
    if len(names) > MOST_COLUMNS:
        raise WorkbenchError(f"{where} has {len(names):,} columns; the limit is {MOST_COLUMNS:,}.")
    spellings, seen, distinct = Counter(map(str.casefold, set(names))), Counter[str](), list(names)
    for place, name in sorted(enumerate(names), key=lambda each: each[1]):
        folded = name.casefold()
        seen[folded] += 1
        if seen[folded] > 1 or spellings[folded] > 1:
            while f"{folded}_{seen[folded]}" in spellings:
                seen[folded] += 1
            distinct[place] = f"{name}_{seen[folded]}"
    return distinct
