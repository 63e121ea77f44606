"""Stops a load whose rows would stand beside old ones that spell the same day or number another way."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from workbench.connectors.files.types.column_parser import matches
from workbench.connectors.files.types.dates import ORDERS, any_moment_sql
from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.engine.types import MOMENTS, Column
from workbench.errors import WorkbenchError

PLAIN_INTEGER = "^(0|-?[1-9][0-9]*)$"
_GROUPED = "[0-9]{1,3}([.,'’ \u00a0\u202f][0-9]{3})+"
_WHOLE = rf"\s*[-+]?([0-9]+|{_GROUPED})([.,]00?)?\s*"
_DAY_OR_MONTH = r"(^|\s)[0-9]{1,2}[-/]"
_ONE_WAY = re.compile(r"((?:\d{4}-\d\d-\d\d|\d\d\.\d\d\.\d{4})(?:[ T][\d:.]+)?)(Z|\+00(?::00)?)?")
"""Two texts that are laid out as one of these, digit for digit, are two days or times."""
Held = Callable[[Sequence[str], str], str]
"""Gives the distinct values of those columns in the rows that stay.

It may omit the rows whose first value fits the pattern, which is `PLAIN_INTEGER`, one for LIKE, or empty.
"""


@dataclass(frozen=True)
class Picker:
    """A column of the key, or one that where= names."""

    given: Column
    held: Column
    written: str
    """SQL for the text that the table gets."""
    keeps_spelling: bool

    def meaning(self, text: str, order: str) -> str:
        """SQL, NULL for a code. Given as text, 01 and 1, or 1.1 and 1.10, are two codes."""
        is_whole = matches(text, _WHOLE if self.given.kind == "integer" else f"{_GROUPED}|{PLAIN_INTEGER}")
        digits = f"try_cast(regexp_replace({text}, '[.,]00?\\s*$|[^-0-9]', '', 'g') as hugeint)::varchar"
        return f"coalesce({any_moment_sql(text, order)}, if({is_whole}, {digits}, null))"


def require_one_spelling(
    session: Session, rows: str, pickers: Sequence[Picker], held: Held, target: str, is_key: bool
) -> None:
    """Each column is first looked at alone, since a table has far fewer days than keys."""
    for picker in pickers:
        if not (picker.keeps_spelling and picker.given.kind in ("text", "integer", "time", *MOMENTS)):
            continue
        if (usual := _usual_spelling(session, rows, picker)) is None:
            continue
        others = held([picker.held.name], usual)
        if usual and not session.has_rows(others):
            continue
        found = _clash(session, rows, [picker], others, is_key)
        if found and len(pickers) > 1:
            found = _clash(session, rows, pickers, held([each.held.name for each in pickers], ""), is_key)
        if found:
            raise WorkbenchError(
                f"The rows for {target} have {found[0]!r}, which is also written another way, as "
                f"{found[1]!r}, so it would be there twice. Write {picker.given.name} as the table does, "
                "in a step, or read it as text with types=."
            )


def _usual_spelling(session: Session, rows: str, picker: Picker) -> str | None:
    """A pattern that all the given values fit, and that spells each in one way. None if they are codes."""
    if picker.given.kind == "integer":
        return PLAIN_INTEGER
    values = f"(select {picker.written} as written from {rows})"
    if first := _ONE_WAY.fullmatch(session.value(f"select min(written) from {values}") or ""):
        layout = re.sub(r"\d", "_", first[1]) + (first[2] or "")
        if not session.has_rows(f"(from {values} where written not like '{layout}')"):
            return layout
    # Text of plain digits is the usual kind of key, and should not cost a scan of the table.
    may_vary = f"{matches('written', _GROUPED)} or {any_moment_sql('written', ORDERS[0])} is not null"
    are_plain = session.value(
        f"select bool_and({matches('written', PLAIN_INTEGER)}) from (select distinct * from {values}) "
        f"where {may_vary}"
    )
    return None if are_plain is None else PLAIN_INTEGER if are_plain else ""


def _clash(
    session: Session, rows: str, pickers: Sequence[Picker], held: str, is_key: bool
) -> tuple[str, str] | None:
    """A given spelling, and another of the same values. Two given keys clash too."""
    cells = [f"c{n}" for n in range(len(pickers))]
    given = ", ".join(f"{each.written} as {cell}" for each, cell in zip(pickers, cells, strict=True))
    theirs = ", ".join(f"{identifier(each.held.name)}::varchar" for each in pickers)
    both = f"select distinct {given}, true as is_new from {rows} union all select {theirs}, false from {held}"
    has_order = f"(from ({both}) where regexp_matches(concat_ws(' ', {', '.join(cells)}), '{_DAY_OR_MONTH}'))"
    for order in ORDERS if session.has_rows(has_order) else ORDERS[:1]:
        texts = [
            cell if each.keeps_spelling else f"try_cast({cell} as {each.held.type})"
            for each, cell in zip(pickers, cells, strict=True)
        ]
        meanings = [
            f"coalesce({each.meaning(text, order)}, {text})" if each.keeps_spelling else text
            for each, text in zip(pickers, texts, strict=True)
        ]
        found = session.rows(
            f"""with _read as materialized (
                select is_new, concat_ws(', ', {", ".join(texts)}) as written,
                    row({", ".join(meanings)}) as meant from ({both}))
            select ours.written, other.written from _read as ours join _read as other using (meant)
            where ours.is_new and ours.written <> other.written and ({is_key} or not other.is_new)
            order by all limit 1"""
        )
        if found:
            return found[0][0], found[0][1]
    return None
