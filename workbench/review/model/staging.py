"""Where a matcher leaves its groups, and the names and codes used there."""

from workbench.errors import WorkbenchError
from workbench.settings import Strict

ROLES = (
    "source_record_id",
    "source_system",
    "job_run_id",
    "match_group_number",
    "match_group_rank",
    "match_score",
    "match_review_result",
)


class Staging(Strict, frozen=True):
    """A staging table and its job table. A table's name may start with its schema and a dot."""

    datastore: str
    """A SQLAlchemy URL, or the name of a datastore in workspace.yaml."""
    table: str = "match_result"
    job_table: str = "match_review_status"
    source_record_id: str = "source_record_id"
    source_system: str = "source_system"
    job_run_id: str = "job_run_id"
    match_group_number: str = "match_group_number"
    match_group_rank: str = "match_group_rank"
    match_score: str = "match_score"
    match_review_result: str = "match_review_result"
    job_table_run_id: str | None = None
    """By default the same name as in the staging table, or else job_run_id."""
    status: str = "status"
    ready: str | int = "READY"
    reviewed: str | int = "REVIEWED"
    master_rank: str | int = "M"
    subordinate_rank: str | int = "S"
    master_code: str | int = "M"
    subordinate_code: str | int = "S"
    unmatch_code: str | int = "U"
    password_env: str | None = None
    """The environment variable that holds the password for the URL."""

    @property
    def codes(self) -> dict[str, str | int]:
        return {"M": self.master_code, "S": self.subordinate_code, "U": self.unmatch_code}

    @property
    def outcome_codes(self) -> dict[str, str | int]:
        return {"master": self.master_code, "merged": self.subordinate_code, "alone": self.unmatch_code}

    def check_distinct(self, pending_code: str | int | None) -> None:
        sets = {
            "column names": [getattr(self, role).casefold() for role in ROLES],
            "result codes and the pending code": [*self.codes.values(), pending_code],
            "ready and reviewed statuses": [str(self.ready).upper(), str(self.reviewed).upper()],
            "ranks": [str(self.master_rank).upper(), str(self.subordinate_rank).upper()],
        }
        for what, values in sets.items():
            texts = [str(value) for value in values if value is not None]
            if len(set(texts)) < len(texts) or "" in texts:
                raise WorkbenchError(f"The {what} must all differ, and none be empty: {', '.join(texts)}.")
