"""A Python step may turn a sensitive column's values into names of columns, which no mask would hide."""

import re
from collections.abc import Collection, Mapping, Sequence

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
    for name, columns in earlier.items():
        for column in columns:
            if column.name.strip().casefold() not in sensitive or not _holds(name, column, new, context):
                continue
            # A step may well add a column called price while a customer is called that too.
            new -= _names_without_rows(step, context)
            if _holds(name, column, new, context):
                raise WorkbenchError(
                    f"Step {step.name} names its columns after the values of {column.name}, which is "
                    "sensitive, and names are not masked. Pivot on another column."
                )


def _holds(relation: str, column: Column, names: Collection[str], context: Context) -> bool:
    """Whether a value is one of the names, or a part of one, as in customer_Ann or ('amount', 'Ann')."""
    if not names:
        return False
    parts = {part for name in names for part in (name, name.partition("_")[2], *re.split("[_']", name))}
    test = f"{identifier(column.name)}::varchar in ({', '.join(map(literal, parts - {''}))})"
    return bool(context.session.rows(f"select 1 from {identifier(relation)} where {test} limit 1"))


def _names_without_rows(step: PythonStep, context: Context) -> set[str]:
    """The names that it gives when it has no values to take them from."""
    empty = [context.session.frame(f"select * from {identifier(feed)} limit 0") for feed in step.inputs]
    try:
        result = step.code.resolve(context.folder)(*empty)
        return set(map(str, getattr(result, "column_names", result.columns)))
    except Exception:
        return set()
