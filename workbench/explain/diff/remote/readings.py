"""The two sides of a diff, as DuckDB relations."""

from workbench.connectors.contract import Reading, Scan
from workbench.connectors.databases.read.remote import remote_of
from workbench.explain.diff.options import ComparedColumns, Options
from workbench.explain.diff.remote.ranges import Narrowed, Ranges, Rows

_FEWEST_ROWS = 500


def fetched_sides(old: Reading, new: Reading, options: Options) -> Narrowed:
    if old.types_known and new.types_known:
        ComparedColumns(
            options, old.columns(), new.columns()
        )  # A wrong name is refused before any row is read.
    sides: list[Rows] = [remote_of(reading) or _loaded(reading) for reading in (old, new)]
    choice = ComparedColumns(options, old.columns(), new.columns())
    found = Ranges(old.context.session, sides[0], sides[1], choice.key, choice.compared).narrowed(
        _FEWEST_ROWS
    )
    return found or Narrowed(_loaded(old), _loaded(new))


def _loaded(reading: Reading) -> Scan:
    return Scan(reading.load(), reading.columns())
