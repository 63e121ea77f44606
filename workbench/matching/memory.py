"""Refuses a match that would not fit in the workspace's memory_limit."""

from workbench.engine.session import Session
from workbench.errors import WorkbenchError
from workbench.matching.fields.kinds import UNWEIGHED
from workbench.matching.fields.records import Records
from workbench.matching.model import MatchModel

_FOR_A_PERSON, _FOR_A_NAME, _FOR_A_VALUE = 500, 3000, 45
"""Bytes for each record, and for each of its values, beside the table itself."""


def check_memory(records: Records, model: MatchModel, limit: str | None) -> None:
    if not limit:
        return
    compared = sum(kind not in UNWEIGHED for kind in model.kinds.values())
    each = (_FOR_A_NAME if model.names else _FOR_A_PERSON) + _FOR_A_VALUE * compared
    needed = 2 * records.table.nbytes + each * records.size
    with Session(memory_limit=limit) as session:
        allowed = session.value("select parse_formatted_bytes(current_setting('memory_limit'))")
    if needed > allowed:
        raise WorkbenchError(
            f"Matching {records.size:,} records takes about {needed / 1e6:,.0f} MB, and memory_limit is "
            f"{limit}. Raise it in workspace.yaml, or match the table in parts."
        )
