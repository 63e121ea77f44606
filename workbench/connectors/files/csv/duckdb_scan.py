"""Lets DuckDB parse a large CSV file where it lies, in a scan that stops at any line but a plain row."""

from collections.abc import Sequence
from io import StringIO

from workbench.connectors.files.csv.grid import CsvGrid
from workbench.connectors.files.csv.lines import lines_taken, parsed, split_lines
from workbench.connectors.files.layout.grid import FOOT_ROWS
from workbench.connectors.files.layout.signs import MENTION, RowModel, Sign
from workbench.connectors.files.layout.suspects import filled_columns, label_columns
from workbench.connectors.files.paths import is_gzip, path_literal
from workbench.engine.quoting import literal

_FOOT_BYTES = 1 << 16


def direct_scan(grid: CsvGrid, model: RowModel, cells: Sequence[str]) -> str | None:
    """A relation with those names for the columns. None if the file's start or end would stop it."""
    in_place = grid.is_utf8 and not is_gzip(grid.path) and grid.lines_above_rows == 1
    if not (in_place and grid.is_regular and not grid.empty_rows and _ends_plainly(grid, model)):
        return None
    spare = [f"spare{n}" for n in range(len(grid.header) - len(cells))]
    delimiter = literal(grid.delimiter)
    checks = [_is_a_row(grid, cells), *(f"{cell} = ''" for cell in spare)]
    if any(lines_taken(row) > 1 for _, row, _ in grid.sample):
        options = ""
        checks += [f"not regexp_matches({cell}, {literal(grid.stray_quote_pattern)})" for cell in cells]
    else:
        # With null_padding, DuckDB stops at a line break in any field, even one that the query does not read.
        options = ", null_padding=true"
        checks.append(f"{[*cells, *spare][-1]} is not null")
    types = ", ".join(f"{cell}: 'varchar'" for cell in [*cells, *spare])
    values = ", ".join(f"nullif({cell}, '') as {cell}" for cell in cells)
    return (
        f"(select {values} from read_csv({path_literal(grid.path)}, columns={{{types}}}, delim={delimiter}, "
        "quote='\"', escape='\"', nullstr='\x1f\x1e', allow_quoted_nulls=false, header=false, skip=1, "
        f"auto_detect=false, compression='none', hive_partitioning=false{options}) "
        f"where case when {' and '.join(checks)} then true else error('This line is no plain row.') end)"
    )


def _is_a_row(grid: CsvGrid, cells: Sequence[str]) -> str:
    """SQL: the line is not empty, not the header again, and not called a total."""
    steady = filled_columns(grid.sample)
    checks = [
        f"not regexp_matches({cells[n]}, {literal(MENTION)})" for n in label_columns(steady, len(cells))
    ]
    first, has_digits = next(iter(steady.items()), (None, False))
    name, cell = grid.header[first or 0], cells[first or 0]
    if first is None:
        checks.append(f"regexp_matches(concat({', '.join(cells)}), '[^\\x00-\\x20-]')")
    else:
        checks.append(f"{cell} >= '0'" + f" and {cell} < ':'" * has_digits)
    if not has_digits or name[:1].isdigit():
        checks.append(f"{cell} not in ({literal(name)}, {literal(chr(0xFEFF) + name)})")
    return " and ".join(checks)


def _ends_plainly(grid: CsvGrid, model: RowModel) -> bool:
    with grid.path.open("rb") as file:
        file.seek(max(0, grid.path.stat().st_size - _FOOT_BYTES))
        lines = StringIO(file.read().decode(errors="replace"), newline="").readlines()[1:]
    empty: dict[int, int] = {}
    last = list(grid.under_header(parsed(split_lines(lines, grid.delimiter, empty=empty))))[-FOOT_ROWS:]
    is_whole = not any(problem for _, _, problem in last) and not any(empty.values())
    signs = model.foot_signs(last)
    ends_in_a_row = bool(last) and last[-1][0] not in signs
    return is_whole and ends_in_a_row and set(signs.values()) <= {Sign.GAPS}
