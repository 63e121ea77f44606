"""Lists the sheets of any kind of workbook."""

from contextlib import suppress
from pathlib import Path

from workbench.connectors.files.paths import SUFFIXES, suffix_of
from workbench.errors import WorkbenchError


def sheets_of(path: Path) -> list[str]:
    """Those with values. None for what is no workbook; if it is broken, reading it says so."""
    if SUFFIXES.get(suffix_of(path)) == "excel":
        from workbench.connectors.files.excel.markup import xml_sheets_with_values
        from workbench.connectors.files.excel.workbook import sheets_with_values

        for listed in (sheets_with_values, xml_sheets_with_values):
            with suppress(WorkbenchError):
                return listed(path)
    return []
