"""A Python step may turn a sensitive column's values into names of columns, which no mask would hide."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from workbench.connectors.contract import Context
from workbench.engine.quoting import identifier, literal
from workbench.engine.types import Column
from workbench.errors import WorkbenchError
from workbench.flows.flow import Flow
from workbench.flows.parts import PythonStep


def refuse_pivot(
    step: PythonStep,
    made: Sequence[Column],
    earlier: Mapping[str, Sequence[Column]],
    flow: Flow,
    context: Context,
) -> None:
    """`earlier` has the columns of each object that has been computed."""
    new = {column.name for column in made} - {each.name for shape in earlier.values() for each in shape}
    sensitive = {name.strip().casefold() for name in flow.sensitive_columns}
    everything = [(name, column) for name, columns in earlier.items() for column in columns]
    secrets = [(name, column) for name, column in everything if column.name.strip().casefold() in sensitive]
    sources = [each for each in everything if not flow.plain_objects[each[0]].inputs and each not in secrets]

    def gives_away(relation: str, column: Column) -> bool:
        """One name is a whole value, or most are words of one, like a surname or an email's domain."""
        if _found(relation, f"[{_lowered(column)}]", new, context):
            return True
        if len(new) < 2:
            return False
        words = _found(
            relation, rf"regexp_extract_all({_lowered(column)}, '\pL{{3,}}')", new, context, _words
        )
        # North may be in an address, and still be taken from the region.
        for source, other in sources:
            words -= _found(source, f"[{_lowered(other)}]", words, context)
        return 2 * len(words) > len(new)

    for name, column in secrets:
        if not gives_away(name, column):
            continue
        # A step may well add a column called price while a customer is called that too.
        new -= _names_without_rows(step, context)
        if gives_away(name, column):
            raise WorkbenchError(
                f"Step {step.name} names its columns after the values of {column.name}, which is "
                "sensitive, and names are not masked. Pivot on another column."
            )


def _lowered(column: Column) -> str:
    return f"lower(trim({identifier(column.name)}::varchar))"


def _parts(name: str) -> set[str]:
    """Where a pivot puts the value: Ann, customer_Ann or ('amount', 'Ann')."""
    return {name, name.partition("_")[2], *re.split("[_']", name)} - {""}


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", name))


def _found(
    relation: str,
    texts: str,
    names: Collection[str],
    context: Context,
    split: Callable[[str], set[str]] = _parts,
) -> set[str]:
    """The names of which a piece is in some row's list of `texts`."""
    pieces = {name: split(name.strip().lower()) for name in names}
    wanted = ", ".join(map(literal, set().union(*pieces.values())))
    query = f"select distinct text from (select unnest({texts}) as text from {identifier(relation)})"
    held = {text for (text,) in context.session.rows(f"{query} where text in ({wanted})")} if wanted else ()
    return {name for name in names if not pieces[name].isdisjoint(held)}


def _names_without_rows(step: PythonStep, context: Context) -> set[str]:
    """The names that it gives when it has no values to take them from."""
    empty = [context.session.frame(f"select * from {identifier(feed)} limit 0") for feed in step.inputs]
    try:
        result = step.code.resolve(context.folder)(*empty)
        return set(map(str, getattr(result, "column_names", result.columns)))
    except Exception:
        return set()
