"""What a load does with a table's rows: `mode=`, `where=` and `key=`, for every kind of table."""

import re
from collections.abc import Sequence

from workbench.connectors.contract import Reading
from workbench.engine.quoting import identifier, identifiers
from workbench.engine.session import Session
from workbench.engine.types import Column, find_column
from workbench.errors import WorkbenchError, unknown

MODES = ("replace", "append", "upsert")
_TWO_READINGS = r"^\W*\d{1,3}[.,]\d{3}\W*$|^\s*\d\d?[./-]\d\d?[./-]\d\d|DR\s*$"
Key = str | Sequence[str] | None


def checked_key(mode: str | None, where: str | None, key: Key) -> tuple[str, ...] | None:
    """Raises unless the three options go together."""
    if mode not in (None, *MODES):
        raise unknown("mode", str(mode), MODES)
    if where is not None and not (isinstance(where, str) and where.strip()):
        raise WorkbenchError('where= takes a SQL condition, as in where="day = $G_day".')
    if where and mode != "replace":
        raise WorkbenchError('where= says which rows a load replaces, so it needs mode="replace".')
    names = (key,) if isinstance(key, str) else tuple(key) if isinstance(key, list | tuple) else ()
    if (mode == "upsert") != (key is not None) or (
        key is not None and not (names and all(map(_named, names)))
    ):
        raise WorkbenchError('mode="upsert" and key= go together, as in mode="upsert", key="id".')
    return names or None


def _named(name: object) -> bool:
    return isinstance(name, str) and bool(name)


def picks_rows(name: str, key: Sequence[str], where: str) -> bool:
    """Whether the column decides which old rows a load takes the place of."""
    return name in key or bool(re.search(rf"(?i)(?<![\w']){re.escape(name)}(?![\w'])", where))


def compared_as_text(where: str, columns: Sequence[Column], dialect: str, target: str) -> str:
    """With '7' for each 7 that is to equal a text. MariaDB and DuckDB would take 007 for it too."""
    import sqlglot
    from sqlglot import exp
    from sqlglot.optimizer.annotate_types import annotate_types

    try:
        tree = sqlglot.parse_one(where, read=dialect)
    except sqlglot.errors.SqlglotError:
        return where  # The database says what is wrong with it, or knows more than sqlglot.
    texts = {each.name.casefold() for each in columns if each.kind == "text"}
    for column in list(tree.find_all(exp.Column)):
        if column.name.casefold() in texts:
            column.replace(exp.cast(column, "text"))
    numbers = []
    for test in annotate_types(tree).find_all(exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In):
        sides = [each.unnest() for each in test.iter_expressions()]
        if any(each.is_type(*exp.DataType.TEXT_TYPES) and not each.is_string for each in sides):
            numbers += [each for each in sides if each.is_type(*exp.DataType.NUMERIC_TYPES)]
    if odd := next((each for each in numbers if "start" not in each.meta or not each.is_number), None):
        raise WorkbenchError(
            f"where= of {target} compares a text with the number {odd.sql(dialect)}, which may have "
            "several spellings, as 7 and 007. Give it as text, or cast the column if all are meant."
        )
    for start, last in sorted(((each.meta["start"], each.meta["end"]) for each in numbers), reverse=True):
        where = f"{where[:start]}'{where[start : last + 1]}'{where[last + 1 :]}"
    return where


def with_midnights(where: str, columns: Sequence[Column]) -> str:
    """For SQLite, which compares times as text: a day that is to equal a column also picks its midnight."""
    import sqlglot
    from sqlglot import exp

    try:
        tree = sqlglot.parse_one(where, read="sqlite")
    except sqlglot.errors.SqlglotError:
        return where
    moments = {each.name.casefold() for each in columns if each.kind in ("date", "timestamp")}
    days = [
        (day, test)
        for day in tree.find_all(exp.Literal)
        if re.fullmatch(r"\d{4}-\d\d-\d\d", day.name)
        and (test := day.find_ancestor(exp.EQ, exp.In))
        and any(side.unnest() is day for side in test.iter_expressions())
        and isinstance(test.this, exp.Column)
        and test.this.name.casefold() in moments
    ]
    for day, test in sorted(days, key=lambda found: -found[0].meta["start"]):
        before, after = where[: day.meta["start"]], where[day.meta["end"] + 1 :]
        brackets = day.depth - test.depth - 1
        if found := re.search(rf"(==?)?(\s*\(){{{brackets}}}\s*$", before):
            both, after = f"'{day.name}', '{day.name} 00:00:00'", after.replace(")", "", brackets)
            if bool(found[1]) == isinstance(test, exp.EQ):  # A comment may stand between.
                where = before[: found.start()] + (f" in ({both})" if found[1] else both) + after
    return where


def require_unique(session: Session, rows: str, key: Sequence[str], target: str) -> list[str]:
    """The key as the rows spell it. Which of two rows with one key should win is not ours to guess."""
    columns = session.columns(rows)
    names = [find_column(columns, name, f"the rows for {target}").name for name in key]
    empty = " or ".join(f"{identifier(name)} is null" for name in names)
    found = session.rows(
        f"select {empty}, concat_ws(', ', {identifiers(names)}) from {rows} "
        f"group by {identifiers(names)} having count(*) > 1 or {empty} order by all limit 1"
    )
    if found:
        is_empty, value = found[0]
        problem = "has no value" if is_empty else f"comes twice, as {value!r}"
        raise WorkbenchError(
            f"Among the rows for {target}, the key {', '.join(names)} {problem}. "
            "Give each row a key of its own in a step before."
        )
    return names


def require_spelling_kept(given: Column, held: Column, target: str) -> None:
    """A file's 1.1 may be read as 1.10, and would then update another row."""
    if held.kind == "text" and given.kind not in ("text", "integer", "other"):
        raise WorkbenchError(
            f"The key {held.name} is text in {target}, and {given.kind} in the new rows, which may spell it "
            f'another way. Read it with types={{"{given.name}": "text"}}, or make it text in a step before.'
        )


def refuse_guesses(rows: str, given: Sequence[Column], written: Reading) -> None:
    """A target would read 03/04/2026 or 1.234 in its own way, where the source left the column unclear."""
    unclear = {each.name.casefold(): each for each in given if each.doubt}
    for held in written.columns() if unclear else ():
        if held.kind != "text" and (column := unclear.get(held.name.casefold())):
            test = f"regexp_matches({identifier(column.name)}::varchar, '{_TWO_READINGS}')"
            if written.context.session.has_rows(f"(from {rows} where {test})"):
                raise WorkbenchError(column.doubt)


def rows_outside(count: int, target: str) -> WorkbenchError:
    return WorkbenchError(
        f"{count:,} of the rows for {target} {'does' if count == 1 else 'do'} not meet its where=, so a "
        "rerun would load them twice. Check the variables, or filter the rows in a step."
    )


def key_held_twice(target: str) -> WorkbenchError:
    return WorkbenchError(f"{target} holds one of the keys twice already. Mend it, or extend key=.")
