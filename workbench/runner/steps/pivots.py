"""A Python step may turn a sensitive column's values into names of columns, which no mask would hide."""

import re
import string
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from types import CodeType

from workbench.connectors.contract import Context
from workbench.engine.quoting import identifier, literal
from workbench.engine.types import NUMERIC, Column
from workbench.errors import WorkbenchError
from workbench.flows.parts import PythonStep

_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_SHIFT = ", ".join(literal("".join(each[by:] + each[:by] for each in _ALPHABETS)) for by in (0, 1))


def refuse_pivot(
    step: PythonStep,
    made: Sequence[Column],
    inputs: Mapping[str, Sequence[Column]],
    sensitive: Sequence[str],
    hides: Callable[[str], bool],
    context: Context,
) -> None:
    """Calls the step again with other values in the masked columns, to see which new names change."""
    given = [(feed, column) for feed, columns in inputs.items() for column in columns]
    function = step.code.resolve(context.folder)
    new = {column.name for column in made} - {column.name for _, column in given}
    new -= set(_texts_in(getattr(function, "__code__", None)))
    secrets = [(feed, column) for feed, column in given if new and hides(column.name)]

    @cache
    def names_with(change: Callable[[str, Column], str] | None) -> set[str] | None:
        def rows(feed: str) -> str:
            changed = [
                f"{change(feed, c)} as {identifier(c.name)}" for at, c in secrets if change and at == feed
            ]
            replaced = f"replace ({', '.join(changed)})" if changed else ""
            return f"select * {replaced} from {identifier(feed)} {'' if change else 'limit 0'}"

        try:
            result = function(*(context.session.frame(rows(feed)) for feed in step.inputs))
            return set(map(str, getattr(result, "column_names", result.columns)))
        except Exception:
            return None

    # A step may well add a column called price while a customer is called that too.
    if not secrets or not (new := new - (names_with(None) or set())):
        return
    suspect = {name for feed, column in secrets for name in _found(feed, column, new, context)}
    for change in (_shifted, _all_alike):
        if (names := names_with(change)) is not None:
            suspect |= new - names
    # North may be a surname, and still be taken from the region.
    for feed, column in given:
        suspect -= set() if (feed, column) in secrets else _found(feed, column, suspect, context)
    if suspect:
        raise WorkbenchError(
            f"Step {step.name} names its columns after the values of "
            f"{' or '.join(sensitive)}, or after what is made of them. Those are "
            "sensitive, and names are not masked. Pivot on another column."
        )


def _shifted(feed: str, column: Column) -> str:
    """Other values of the same shape, as distinct as they were."""
    name = identifier(column.name)
    if column.kind == "text":
        return f"translate({name}, {_SHIFT})"
    if column.kind in ("date", "timestamp", "instant"):
        return f"try_cast({name} + interval 400 days as {column.type})"
    return f"try_cast({name} + 1 as {column.type})" if column.kind in NUMERIC else name


def _all_alike(feed: str, column: Column) -> str:
    return f"(select min({identifier(column.name)}) from {identifier(feed)})"


def _texts_in(code: object) -> Iterator[str]:
    """The names that a function spells out."""
    if isinstance(code, str):
        yield code
    for part in code.co_consts if isinstance(code, CodeType) else code if isinstance(code, tuple) else ():
        yield from _texts_in(part)


def _found(feed: str, column: Column, names: Collection[str], context: Context) -> set[str]:
    """The names that hold one of its values, as a pivot's do: Ann, customer_Ann, ('sum', 'Ann')."""
    lowered = {name: name.strip().lower() for name in names}
    pieces = {
        name: {text, text.partition("_")[2], *re.split("[_']", text)} - {""} for name, text in lowered.items()
    }
    if not (wanted := ", ".join(map(literal, set().union(*pieces.values())))):
        return set()
    values = (
        f"select distinct lower(trim({identifier(column.name)}::varchar)) as text from {identifier(feed)}"
    )
    held = {text for (text,) in context.session.rows(f"from ({values}) where text in ({wanted})")}
    return {name for name in names if not pieces[name].isdisjoint(held)}
