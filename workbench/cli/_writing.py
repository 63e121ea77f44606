"""A command's rows, written as a flow writes a target: exactly, and all at once."""

from contextlib import closing
from pathlib import Path


def write_rows(frame: object, path: Path) -> None:
    from workbench.connectors.contract import Context
    from workbench.connectors.inputs import as_source, as_target
    from workbench.engine.session import Session

    with (
        Session() as session,
        closing(as_source(frame).open(Context(session))) as rows,
        closing(as_target(path).stage(Context(session), rows.load())) as staged,
    ):
        staged.publish()
