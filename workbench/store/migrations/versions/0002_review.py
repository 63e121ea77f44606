"""The tables of review."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "review_claims",
        sa.Column("review_id", sa.Integer, nullable=False),
        sa.Column("user_name", sa.Text, nullable=False),
        sa.Column("group_id", sa.Integer, nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("review_id", "user_name"),
    )
    op.create_table(
        "review_groups",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("run_id", sa.Integer, nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("score", sa.Double),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("team", sa.Text),
        sa.Column("assignee", sa.Text),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("reopened", sa.Integer, nullable=False),
        sa.Column("reopened_at", sa.DateTime),
        sa.Column("decision", sa.Text),
        sa.Column("part_numbers", sa.Text),
        sa.Column("confirmed", sa.Boolean),
        sa.Column("decided_by", sa.Text),
        sa.Column("decided_at", sa.DateTime),
        sa.Column("approved_by", sa.Text),
        sa.Column("approved_at", sa.DateTime),
        sa.Column("reason", sa.Text),
        sa.Column("unwritten_since", sa.DateTime),
        sa.Column("write_error", sa.Text),
        sa.Column("evidence", sa.Text),
        sa.Column("records", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "review_groups_decided_by",
        "review_groups",
        ["decided_by"],
        sqlite_where=sa.text("decided_by is not null"),
        postgresql_where=sa.text("decided_by is not null"),
    )
    op.create_index("review_groups_number", "review_groups", ["run_id", "number"], unique=True)
    op.create_index("review_groups_queue", "review_groups", ["run_id", "state", "team", "assignee", "id"])
    op.create_index(
        "review_groups_unwritten_since",
        "review_groups",
        ["unwritten_since"],
        sqlite_where=sa.text("unwritten_since is not null"),
        postgresql_where=sa.text("unwritten_since is not null"),
    )
    op.create_table(
        "review_log",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("review_id", sa.Integer, nullable=False),
        sa.Column("run_id", sa.Integer),
        sa.Column("group_id", sa.Integer),
        sa.Column("made_at", sa.DateTime, nullable=False),
        sa.Column("user_name", sa.Text),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("before", sa.Text),
        sa.Column("after", sa.Text),
        sa.Column("why", sa.Text),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_review_log_group_id", "review_log", ["group_id"])
    op.create_table(
        "review_memory",
        sa.Column("review_id", sa.Integer, nullable=False),
        sa.Column("record_id", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("group_id", sa.Integer, nullable=False),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.Column("part", sa.Integer, nullable=False),
        sa.Column("place", sa.Integer, nullable=False),
        sa.Column("made_by", sa.Text, nullable=False),
        sa.Column("made_at", sa.DateTime, nullable=False),
        sa.Column("picks", sa.Text, nullable=False),
        sa.Column("identity", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("review_id", "record_id", "source", "group_id"),
    )
    op.create_index("ix_review_memory_group_id", "review_memory", ["group_id"])
    op.create_index("review_memory_turn", "review_memory", ["turn"])
    op.create_table(
        "review_problems",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("run_id", sa.Integer, nullable=False),
        sa.Column("number", sa.Text),
        sa.Column("record_id", sa.Text),
        sa.Column("source", sa.Text),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_review_problems_run_id", "review_problems", ["run_id"])
    op.create_table(
        "review_pulls",
        sa.Column("run_id", sa.Integer, nullable=False),
        sa.Column("record_id", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("group_id", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("run_id", "record_id", "source"),
    )
    op.create_index("ix_review_pulls_group_id", "review_pulls", ["group_id"])
    op.create_table(
        "review_rosters",
        sa.Column("review_id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("review_id", "name"),
    )
    op.create_table(
        "review_twins",
        sa.Column("run_id", sa.Integer, nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("twin_id", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("run_id", "number", "twin_id"),
    )
    op.create_index("ix_review_twins_twin_id", "review_twins", ["twin_id"])
    op.create_table(
        "review_skips",
        sa.Column("group_id", sa.Integer, nullable=False),
        sa.Column("user_name", sa.Text, nullable=False),
        sa.Column("skipped_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("group_id", "user_name"),
    )
    op.create_table(
        "reviews",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("setup", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "review_runs",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("review_id", sa.Integer, nullable=False),
        sa.Column("job_run_id", sa.Text, nullable=False),
        sa.Column("low", sa.Double, nullable=False),
        sa.Column("high", sa.Double, nullable=False),
        sa.Column("data_columns", sa.Text, nullable=False),
        sa.Column("last_number", sa.BigInteger, nullable=False),
        sa.Column("collected_at", sa.DateTime, nullable=False),
        sa.Column("due_at", sa.DateTime),
        sa.Column("reminded_at", sa.DateTime),
        sa.Column("marked", sa.Boolean, nullable=False),
        sa.Column("finished", sa.Boolean, nullable=False),
        sa.Column("write_error", sa.Text),
        sa.ForeignKeyConstraint(
            ["review_id"],
            ["reviews.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("review_id", "job_run_id"),
    )
    _make_log_append_only()


def _make_log_append_only() -> None:
    refusal = "'The review log is append-only.'"
    if op.get_bind().dialect.name == "sqlite":
        for change in ("update", "delete"):
            op.execute(
                f"create trigger review_log_no_{change} before {change} on review_log "
                f"begin select raise(abort, {refusal}); end"
            )
    else:
        op.execute(
            "create function review_log_refuse() returns trigger language plpgsql "
            f"as $$ begin raise exception {refusal}; end $$"
        )
        op.execute(
            "create trigger review_log_append_only before update or delete or truncate on review_log "
            "execute function review_log_refuse()"
        )
