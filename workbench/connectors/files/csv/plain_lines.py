"""Picks out the lines of a large file that are plainly whole rows, so that Python need not parse them."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from itertools import chain, groupby, islice, pairwise
from operator import itemgetter

from workbench.connectors.files.layout.grid import FOOT_ROWS, RawRows
from workbench.connectors.files.layout.signs import MENTION, RowModel
from workbench.connectors.files.layout.suspects import filled_columns, label_columns

_MOST_COLUMNS = 900
"""RE2 counts up to 1,000."""


def with_raw_rows(
    model: RowModel, blocks: Iterator[str], width: int, newline: str
) -> Iterator[str | RawRows]:
    """The blocks' lines, with the plain ones joined as `RawRows`. Threads test the blocks."""
    plain, odd = _patterns(model, width, newline)

    def are_plain(texts: list[str]) -> list[bool]:
        import pyarrow as pa
        import pyarrow.compute as pc

        array = pa.array(texts, pa.string())
        found = pc.match_substring_regex(array, plain)
        return list((pc.and_not(found, pc.match_substring_regex(array, odd)) if odd else found).to_pylist())

    def tested() -> Iterator[tuple[str, bool]]:
        with ThreadPoolExecutor(2) as pool:
            tests = ((block, pool.submit(are_plain, [block])) for block in blocks)
            waiting = deque(islice(tests, 3))
            while waiting:
                block, test = waiting.popleft()
                waiting += islice(tests, 1)
                yield block, test.result()[0]

    for (block, is_plain), (after, is_plain_after) in pairwise(chain(tested(), [("", False)])):
        if is_plain and is_plain_after and after.count(newline, 0, 1 << 16) > FOOT_ROWS:
            yield RawRows(block, block.count(newline[-1]))
        elif is_plain:
            yield from _raw_rows(block, newline)
        else:
            lines = StringIO(block, newline="").readlines()
            for are_rows, pairs in groupby(zip(lines, are_plain(lines), strict=True), itemgetter(1)):
                texts = map(itemgetter(0), pairs)
                yield from _raw_rows("".join(texts), newline) if are_rows else texts


def can_pass_raw(model: RowModel, width: int) -> bool:
    return 1 < width <= _MOST_COLUMNS and not model.grid.complete and model.heading_column is None


def _raw_rows(text: str, newline: str) -> Iterator[str | RawRows]:
    """Its last lines are left to Python, since they may be the foot of the table."""
    first, *last = text[: -len(newline)].rsplit(newline, FOOT_ROWS)
    yield RawRows(first + newline, first.count(newline[-1]) + 1)
    yield from (line + newline for line in last)


def _patterns(model: RowModel, width: int, newline: str) -> tuple[str, str]:
    """What a text of plain lines matches, and what it does not contain."""
    grid = model.grid
    mark = rf"\x{{{ord(grid.delimiter):x}}}"

    def field(start: str = "") -> str:
        return rf'(?:{start}[^"{mark}\r\n]*|"{start}(?:[^"\r\n]|"")*")'

    # A line that has nothing in a column that the sample's rows fill may be an empty row or a subtotal.
    steady = filled_columns([record for record in grid.sample if not model.sign(record)])
    fields = [
        field("[0-9]" if steady[n] else rf"[^\x00-/{mark}]") if n in steady else field()
        for n in range(len(grid.names))
    ]
    line = mark.join([*fields, *[""] * (width - len(fields))]) + newline
    odd = [MENTION] if label_columns(steady, len(grid.names)) else []
    if not any(steady.values()):
        odd += [rf"(?m:^[\x00-/{mark}]*$(?s:.))", rf'(?m:^\x{{feff}}?"?\Q{grid.names[0]}\E"?{mark})']
    return f"^(?:{line})*$", "|".join(odd)
