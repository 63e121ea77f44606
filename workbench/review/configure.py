"""Add a review or change its settings, once they fit the database."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.review import staffing
from workbench.review.common.home import Home
from workbench.review.model.record import to_json
from workbench.review.model.settings import Setup, make_setup
from workbench.review.model.staging import Staging
from workbench.review.staging.additions import check_result_column
from workbench.review.staging.own_tables import create_own_tables
from workbench.review.staging.released_view import make_view
from workbench.review.staging.schema import Shape
from workbench.review.staging.tables import StagingTables
from workbench.review.store.filters import in_runs
from workbench.review.store.transactions import Ledger, Work, read_setup
from workbench.store.datastores import is_url, parse_url, without_password
from workbench.store.tables.review import groups, reviews

_NAME = re.compile(r"\w([\w .-]{0,78}\w)?")


def save_setup(
    home: Home,
    name: str,
    options: Mapping[str, Any],
    by: str | None,
    seen: Setup | None = None,
    renamed: Mapping[str, str] | None = None,
) -> None:
    """`seen` are the settings that the options were made from, which must still be the stored ones."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise WorkbenchError(
            f"{name!r} cannot name a review. Use up to 80 letters and digits, with spaces . - or _."
        )
    with home.store.read() as connection:
        home.accounts.check_administrator(connection, by)
        stored_setup = connection.execute(sa.select(reviews.c.setup).where(reviews.c.name == name)).scalar()
    setup = make_setup(options)
    setup = replace(setup, staging=setup.staging and checked_staging(setup.staging, home))
    tables = StagingTables(home, setup.staging, name)
    if tables.is_own:
        create_own_tables(tables)
    if tables.shape.data or not tables.is_own:
        setup.check_columns(tables.shape.data, tables.names.table)
    if setup.staging and (not stored_setup or _results(read_setup(stored_setup))[1:] != _results(setup)[1:]):
        check_result_column(tables, setup.pending)
    _check_codes(setup, tables.shape)
    with home.store.write() as connection:
        stored = connection.execute(reviews.select().with_for_update(key_share=True)).all()
        before = next((row for row in stored if row.name == name), None)
        for other in (row for row in stored if row is not before):
            if setup.staging and _results(read_setup(other.setup)) == _results(setup):
                raise WorkbenchError(
                    f"The review {other.name} already writes its results to {tables.names.table}."
                )
        if before is None:
            insert = reviews.insert().values(name=name, setup=to_json(setup)).returning(reviews.c.id)
            work = Work(Ledger(home, connection.execute(insert).scalar_one(), name), connection, setup)
            work.log(work.entry(by, "set up", after=to_json(setup)))
        elif seen and _chosen(seen) != _chosen(read_setup(before.setup)):
            raise WorkbenchError(f"Not saved. The settings of {name} were changed meanwhile. Try again.")
        else:
            work = Work(Ledger(home, before.id, name), connection, read_setup(before.setup))
            _change(work, setup, by, renamed or {})
    if setup.pending is not None and tables.is_own:
        with tables.write() as connection:
            make_view(connection, tables.shape, {}, replace=False)


def checked_staging(staging: Staging, home: Home) -> Staging:
    """With no password in it, and meaning the same SQLite file from any folder."""
    if not is_url(staging.datastore):
        return staging
    url = parse_url(staging.datastore)
    if parse_url(without_password(staging.datastore)) != url:
        raise WorkbenchError(
            "A review never stores a password. Leave it out of the URL, and name the environment variable "
            "that holds it: wb.Staging(url, password_env=...)."
        )
    if url.get_backend_name() == "sqlite" and url.database:
        here = Path(url.database).resolve()
        if here.exists() or not (home.folder / url.database).exists():
            return replace(staging, datastore=str(url.set(database=str(here))))
    return staging


def _check_codes(setup: Setup, shape: Shape) -> None:
    kind = shape.types[shape.code.name]
    for code in (*shape.names.codes.values(), setup.pending):
        too_long = isinstance(kind, sa.String) and len(str(code)) > (kind.length or len(str(code)))
        not_numeric = isinstance(kind, sa.Integer | sa.Numeric | sa.Float) and isinstance(code, str)
        if code is not None and (too_long or not_numeric) and shape.enforces_types:
            raise WorkbenchError(
                f"{shape.code.name} is {kind}, which cannot hold the code {code!r}. "
                "Change the column, or the result codes."
            )


def _results(setup: Setup) -> tuple[str, ...]:
    staging = setup.staging
    return (staging.datastore, staging.table, staging.match_review_result) if staging else ()


def _chosen(setup: Setup) -> str:
    """Without what a matcher's publishing sets."""
    return to_json(replace(setup, published_identifying=()))


def _change(work: Work, setup: Setup, by: str | None, renamed: Mapping[str, str]) -> None:
    before = work.setup
    setup = replace(setup, published_identifying=before.published_identifying)
    if to_json(setup) == to_json(before):
        return
    if work.runs and _layout(setup) != _layout(before):
        raise WorkbenchError(
            f"{work.ledger.name} has collected job runs, so its tables, columns and codes are fixed. "
            "Add a review of another name."
        )
    work.store_setup(setup)
    work.log(work.entry(by, "set up", before=to_json(before), after=to_json(setup)))
    staffing.rename_teams(work, setup, renamed)
    staffing.free_stranded_groups(work, setup)
    if not setup.needs_approval:
        unapproved = sa.exists().where(in_runs(work), groups.c.state == "proposed")
        if work.execute(sa.select(unapproved)).scalar():
            raise WorkbenchError(
                "Decisions are waiting for approval. Approve them before turning approval off."
            )


def _layout(setup: Setup) -> tuple[object, ...]:
    """All but where the database is, which may move."""
    return setup.staging and replace(setup.staging, datastore="", password_env=None), setup.pending
