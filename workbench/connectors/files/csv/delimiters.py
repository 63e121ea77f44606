"""Finds the character that separates a file's fields."""

from collections.abc import Sequence
from typing import NamedTuple

from workbench.connectors.files.csv.lines import lines_taken, parsed, split_lines
from workbench.connectors.files.layout.header import filled, header_position
from workbench.connectors.files.types.numbers import marks_of
from workbench.errors import WorkbenchError

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", "\x01": "Ctrl-A"}
ONE_COLUMN = "\x1f"


class _Score(NamedTuple):
    """How well a delimiter suits a file."""

    certainty: int
    """2: it parts a header. 1: it parts the rows, under no clear or whole header. 0: neither."""
    share_of_rows_that_fit: float = 0
    is_no_comma: bool = False
    """Commas also stand in numbers and names, so any other delimiter that does as well wins."""
    width: int = 0
    titles: int = 0
    first_row_fits: bool = False
    reads_as_prose: bool = False
    """Its header has a space after each delimiter."""

    @property
    def rank(self) -> tuple[int, float, bool, int]:
        return self.certainty, self.share_of_rows_that_fit, self.is_no_comma, self.width

    @property
    def is_table_from_the_top(self) -> bool:
        fits = self.first_row_fits and self.share_of_rows_that_fit > 0.5
        return self.certainty == 2 and fits and not self.titles


def likeliest_delimiter(top: Sequence[str], name: str, header: int | None) -> str:
    present = [delimiter for delimiter in DELIMITERS if any(delimiter in line for line in top)]
    scores = {delimiter: _score(top, delimiter, header) for delimiter in present}
    ranked = sorted(present, key=lambda delimiter: scores[delimiter].rank, reverse=True)
    if not ranked or not scores[best := ranked[0]].certainty:
        return ONE_COLUMN
    # In "id,tags" over "1,a;b", semicolons would make a title of the header.
    other = next((each for each in ranked if scores[each].is_table_from_the_top), None)
    if not other or not scores[best].titles:
        return best
    if scores[other].reads_as_prose:
        raise WorkbenchError(
            f"{name} can be parted by {DELIMITERS[other]}, or by {DELIMITERS[best]} under a title. "
            f"Add delimiter={other!r} or delimiter={best!r}."
        )
    return other


def _score(top: Sequence[str], delimiter: str, wanted: int | None) -> _Score:
    first = 0 if isinstance(wanted, bool | None) else wanted
    lines = [line for line in parsed(split_lines(top, delimiter)) if filled(line[1]) and line[0] >= first]
    rows = [line[:2] for line in lines]
    if not rows:
        return _Score(0)
    position = header_position(rows, lines_taken) if wanted is None else 0
    header, *body = (cells for _, cells in rows[position or 0 :])
    width = len(header)
    if position is None:
        # Rows that are parted alike under no clear header are a table, unless they are plain numbers.
        parted = [len(cells) for cells in body if not marks_of(delimiter.join(cells))]
        alike = len(parted) > 1 and len(set(parted)) == 1 and parted[0] > 1
        return _Score(1 if alike or width > 1 else 0)
    fitting = [len(cells) == width for cells in body] or [True]
    share, is_prose = sum(fitting) / len(fitting), all(cell[:1] == " " for cell in header[1:])
    # "name" and then "Smith, John" is one column, not a title and a header.
    under_a_name = position == 1 and len(rows[0][1]) == 1 and rows[1][0] == rows[0][0] + 1
    one_column = under_a_name and delimiter == "," and " " not in rows[0][1][0] and is_prose
    if width == 1 or one_column or (position and share <= 0.5):
        return _Score(0)
    certainty = 1 if lines[position][2] else 2
    return _Score(certainty, round(share, 1), delimiter != ",", width, position, fitting[0], is_prose)
