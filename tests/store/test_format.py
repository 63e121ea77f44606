import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import workbench as wb
from workbench.bundle import bundled
from workbench.store import tables
from workbench.store.database import FORMAT
from workbench.store.upgrade import migrations


def test_the_format_is_the_newest_migration():
    assert ScriptDirectory.from_config(migrations()).get_current_head() == FORMAT


def test_the_migrations_build_the_declared_tables(any_ws):
    for module in pkgutil.iter_modules(tables.__path__):
        import_module(f"{tables.__name__}.{module.name}")
    with any_ws.store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_workspace_from_a_newer_release_is_refused(ws):
    with ws.store.write() as connection:
        connection.exec_driver_sql("update alembic_version set version_num = '9999'")
    with pytest.raises(wb.WorkbenchError, match="newer release"):
        wb.Workspace(ws.path).store  # noqa: B018


def test_a_run_on_files_does_not_import_sqlalchemy(ws, tmp_path):
    ws.run(wb.Flow("first"))
    program = (
        "import sys, workbench as wb\n"
        "wb.Workspace().run(wb.Flow('f').sql('A', 'select 1').audit('A').rule('$Count_A = 1'))\n"
        "assert 'sqlalchemy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert ws.history("f")["status"].tolist() == ["Passed"]


def test_a_damaged_store_is_named(ws):
    (ws.path / "workbench.db").write_text("not a database, " * 100)
    with pytest.raises(wb.WorkbenchError, match=r"workbench\.db: file is not a database"):
        ws.history()


def test_the_databases_are_private_in_a_folder_that_is_not(tmp_path):
    tmp_path.chmod(0o755)
    ws = wb.Workspace(tmp_path)
    ws.add_review("customers", reviewers=["ana"]).publish(
        wb.match(bundled("sample_data") / "customers.csv", id="record_id")
    )
    modes = {
        path.name: path.stat().st_mode & 0o777 for path in tmp_path.glob("*.db*") if path.suffix != ".lock"
    }
    assert {"workbench.db", "staging.db"} <= modes.keys()
    assert set(modes.values()) == {0o600}
