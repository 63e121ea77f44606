"""Bring a store up to this release's format, in one transaction."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from filelock import FileLock

from workbench.errors import WorkbenchError
from workbench.store.database import Store, plain_sql_on, stored_format
from workbench.store.datastores import database_errors

_UPGRADE_LOCK = 0x57424E43


def migrations() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def upgrade(store: Store) -> None:
    config = migrations()
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if store.is_sqlite:
        # SQLite does not wait its turn to change the journal mode.
        lock = FileLock(f"{store.engine.url.database}.lock")
        with lock, database_errors(store.engine), store.engine.connect() as connection:
            connection.exec_driver_sql("pragma journal_mode = wal")
    with store.write() as connection:
        if not store.is_sqlite:
            connection.exec_driver_sql(f"select pg_advisory_xact_lock({_UPGRADE_LOCK})")
        found = stored_format(plain_sql_on(connection))
        if found is not None and found not in known:
            raise WorkbenchError(
                f"This workspace is from a newer release (format {found}). Upgrade the workbench to open it."
            )
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
