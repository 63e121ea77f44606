"""A whole copy of a remote table: the ranges that were fetched, and the other side's rows for the rest.

Causes can then be tested against every row, as if all had travelled.
"""

from collections.abc import Sequence

from workbench.connectors.contract import Scan
from workbench.connectors.databases.decimals import MOST_DIGITS
from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.explain.diff.column_pairs import ColumnPair, Which
from workbench.explain.diff.remote.checksums import is_alike


def can_rebuild(remote: Scan, which: Which, compared: Sequence[ColumnPair]) -> bool:
    return {pair[which] for pair in compared if is_alike(pair)} == set(remote.columns)


def rebuilt(
    session: Session,
    local: Scan,
    local_part: Scan,
    fetched: Scan,
    which: Which,
    key: Sequence[ColumnPair],
    compared: Sequence[ColumnPair],
) -> tuple[Scan, str]:
    """The whole, and the fetched rows in its types.

    `which` is the remote side, and `local_part` holds the local rows of the ranges that were fetched.
    """
    other: Which = "new" if which == "old" else "old"
    local_columns = {pair[which].name: pair[other] for pair in compared if is_alike(pair)}
    columns = [_wide_enough(column, local_columns[column.name]) for column in fetched.columns]
    borrowed = ", ".join(
        f"try_cast(whole.{identifier(local_columns[each.name].name)} as {each.type})" for each in columns
    )
    own = ", ".join(f"{identifier(each.name)}::{each.type} as {identifier(each.name)}" for each in columns)
    names = [identifier(pair[other].name) for pair in key]
    same_key = " and ".join(f"whole.{name} is not distinct from part.{name}" for name in names)
    view = session.fresh_name("rebuilt")
    session.execute(
        f"create temp view {view} as select {own} from {fetched.relation} union all select {borrowed} "
        f"from {local.relation} as whole anti join {local_part.relation} as part on {same_key}"
    )
    return Scan(view, columns), f"(select {own} from {fetched.relation})"


def _wide_enough(fetched: Column, other: Column) -> Column:
    """A NUMERIC with no declared scale has taken that of the fetched rows, and the others may need more."""
    if fetched.kind == other.kind == "decimal" and other.scale > fetched.scale:
        return Column(fetched.name, f"DECIMAL({MOST_DIGITS},{other.scale})")
    return fetched
