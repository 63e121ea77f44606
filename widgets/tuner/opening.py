"""Matches a file or table that was picked in the tuner."""

from workbench.connectors.table import Table
from workbench.flows.to_python import literal
from workbench.matching.fields import headers
from workbench.matching.fields.records import read_table
from workbench.matching.match import match
from workbench.matching.matches import Matches
from workbench.progress import Listener
from workbench.workspace import Workspace


def matched(data: str | Table, ws: Workspace, step: Listener) -> tuple[Matches, list[str]]:
    """Also the Python that does the same. Rows that have no id of their own are numbered."""
    table = read_table(data, ws)
    where = (
        literal(data)
        if isinstance(data, str)
        else f"wb.Table({literal(data.datastore)}, {literal(data.name)})"
    )
    lines = [f"rows = wb.read({where}, workspace=ws)"]
    ids = (
        name
        for name in table.column_names
        if headers.hint_in(name) == "identifier"
        and not table[name].null_count
        and len(table[name].unique()) == len(table)
    )
    if (id := next(ids, None)) is None:
        id = "row" + "_" * max(
            len(name) - 2 if name.lower().rstrip("_") == "row" else 0 for name in table.column_names
        )
        table = table.add_column(0, id, [range(1, len(table) + 1)])
        lines.append(f"rows.insert(0, {literal(id)}, range(1, len(rows) + 1))")
    return match(table, id=id, progress=step, workspace=ws), [
        *lines,
        f"matches = wb.match(rows, id={literal(id)})",
    ]
