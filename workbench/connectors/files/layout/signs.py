"""Marks the lines that look like totals, notes or headings. `totals` then tests their amounts."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from statistics import median_high

from workbench.connectors.files.layout.grid import Grid, Record
from workbench.connectors.files.layout.header import NO_VALUE, filled, is_rule, kind_of

_TRAILERS = "trailer|trl|footer|eof"
_WORDS = (
    "(?:grand |sub-?|overall |control )?totals?|sum|(?:gesamt|end|zwischen)?summe|(?:ins)?gesamt|"
    "(?:gesamt)?ergebnis|(?:overall )?result|(?:sous-)?totale?(?: g[eé]n[eé]rale?)?|totaal|totalt|somme|"
    f"suma|summa|razem|celkem|toplam|итого|всего|合计|合計|总计|{_TRAILERS}"
)
_BALANCES = (
    "(?:opening|closing|beginning|starting|ending) balance|(?:balance )?(?:brought|carried) forward|"
    "(?:anfangs|end|schluss)saldo|(?:alter |neuer )?kontostand|übertrag|solde (?:initial|final)"
)
MENTION = rf"(?i:(?:^|[^a-z])(?:{_WORDS}|{_BALANCES})(?:$|[^a-z]))|(?:^|[^\pL\pN])[*]+(?:$|[^\pL\pN])"
"""For RE2. It finds at least the labels that give a line a sign."""
ROW_COUNT = re.compile(
    r"\(?([0-9]+) (?:rows?|records?|row\(s\)|Zeilen?|lignes?|filas?)"
    r"(?: affect\w+| betroffen| afectadas?| selected| in set.*)?[.)]?|"
    r"(?:total|number of) (?:rows|records):? ([0-9]+)",
    re.IGNORECASE,
)
LABEL_COLUMNS = 4
_WORDS_OF_A_ROW = 3
_CALLED = re.compile(rf"\W*(?:{_WORDS})\W*|\*+", re.IGNORECASE)
_MENTIONED = re.compile(rf"(?:^|\s)(?:{_WORDS})\W*$|^\W*(?:{_WORDS})\b|^\s*\*+\s*$", re.IGNORECASE)
_ONLY_TOTAL = re.compile(rf"^\W*(?:{_WORDS})\W*$|\btotals?\W*$|^totals? (?:for|of|[0-9])", re.IGNORECASE)
_BALANCE = re.compile(rf"\W*(?:{_BALANCES})\b.{{0,20}}", re.IGNORECASE)
_ONLY_BALANCE = re.compile(
    rf"\W*(?!übertrag)(?:{_BALANCES})(?: (?:as (?:at|of)|at|on|am|per|au)\b.*|[\W\d]*)", re.IGNORECASE
)
"""Unlike the account "Opening Balance Equity", or an "Übertrag", which is also a transfer."""
_REMARK = re.compile(r"[*#©]|[^:]{1,40}:(?: |$)")


class Sign(Enum):
    """Why a line may be no row."""

    CALLED = auto()
    """It has "Total" first or beside a gap, or SAP's *, is a trailer record, or has a SUM formula."""
    MENTIONED = auto()
    """As in "North Total", or "Total Energies"."""
    GAPS = auto()
    """It leaves out most of what is not an amount."""
    MISFIT = auto()
    """At the foot, it has a word among numbers or a number among words."""
    OUTSIZED = auto()
    """It is the last, and each of its amounts is the largest."""
    UNLIKE = auto()
    """It is no total, and may be no row: a balance, a remark, a second table."""
    COUNT = auto()
    """As in "(2 rows affected)"."""
    NOTE = auto()
    """A rule of dashes, or text that is set off below the table and cannot be a row."""


class RowModel:
    """What a file's rows look like, by its sample."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._rows = [cells for _, cells, problem in grid.sample if not problem]
        self.kinds = list(map(self._kind, range(len(grid.names))))
        """The usual kind of each column's values: "number", "date", "word", or empty if it has none."""
        self._typed = [n for n, kind in enumerate(self.kinds) if kind in ("number", "date")]
        usual = (n for n in range(len(grid.names)) if any(cells[n] for cells in self._rows[:2]))
        self._subject = [n for n in usual if not n or self.kinds[n] != "number"]
        """The columns that say what a row is about, as opposed to its amounts."""

    def _kind(self, column: int) -> str:
        texts = (text for cells in self._rows if (text := cells[column]) and text not in NO_VALUE)
        return next((kind for kind, _ in Counter(map(kind_of, islice(texts, 7))).most_common(1)), "")

    @cached_property
    def _usual_count(self) -> int:
        return median_high([len(filled(cells)) for cells in self._rows[:50]] or [0])

    @cached_property
    def heading_column(self) -> int | None:
        """Where the groups' headings stand, if the rows start with one.

        A lone value may also be a row whose other values are missing. That is likely if it is written like
        the rest of its column, and either the rows have few values or the column is sorted.
        """
        if len(self.kinds) < 2 or not self._rows or (column := _lone_value(self._rows[0])) is None:
            return None
        others = [cells for cells in self._rows if _lone_value(cells) != column]
        heading = self._rows[0][column] or ""
        if kind_of(heading) == "number" and (column or self.kinds[0] == "number"):
            return None  # An amount or a key.
        texts = [text for cells in others if (text := cells[column])]
        totals = {_MENTIONED.sub("", text).strip(" :-") for text in texts if mentions(text)}
        is_unlike = _style(heading) not in (_style(text) for text in texts if not mentions(text))
        counts = [len(filled(cells)) for cells in others]
        are_full = bool(self._typed) and min(counts, default=0) > 1 and median_high(counts) > 2
        order = filled([cells[column] for cells in self._rows])
        is_sorted = len(set(order)) == len(self._rows) and order == sorted(order, key=str.casefold)
        is_heading = (
            heading.strip() in totals or (are_full and not is_sorted) or (is_unlike and len(others) > 1)
        )
        return column if others and is_heading else None

    def has_gaps(self, record: Record) -> bool:
        blank = sum(not record[1][n] for n in self._subject)
        return bool(record[2]) or 2 * blank >= max(1, len(self._subject))

    def is_full_row(self, record: Record) -> bool:
        """It has no gaps, and after its first cell it has a date or a word, as a total would not."""
        line, cells, _ = record
        is_marked = line in self.grid.summing_lines or (cells[0] or "").startswith("*")
        has_words = any(kind_of(text) != "number" for text in filled(cells)[1:])
        return has_words and not is_marked and not self.has_gaps(record)

    def _lacks_a_value(self, cells: Sequence[str | None]) -> bool:
        return any(not cells[n] for n in self._always_filled)

    @cached_property
    def _always_filled(self) -> list[int]:
        rows = [cells for cells in self._rows if not any(map(mentions, filled(cells)))]
        return [n for n in range(len(self.kinds)) if rows and all(cells[n] for cells in rows)]

    def reads_as_total(self, record: Record) -> bool:
        """It lacks a value, or has its column's only "Total" or "Day total". "Total Energies" is a name."""
        return self._lacks_a_value(record[1]) or any(
            _ONLY_TOTAL.search(cell) and all(row[n] != cell for row in self._rows if row != record[1])
            for n, cell in enumerate(record[1])
            if cell
        )

    def differs_only_in_key(self, record: Record) -> bool:
        """Its first cell is all digits. It has the others' words, or their keys are codes with digits too."""
        cells = record[1]
        keys = {row[0] or "" for row in self._rows[:50] if row != cells}
        is_usual = "word" in self.kinds[1:] or all(re.search("[0-9]", key) for key in keys)
        is_filled = all(cells[n] for n in self._subject) and self._misfits(record) == ["number"]
        is_record_type = len(keys) == 1 and len(self._rows) > 2
        is_key = self.kinds[0] == "word" and (cells[0] or "").isdigit() and not is_record_type
        return is_key and is_usual and is_filled and not (record[2] or self.sign(record))

    def sign(self, record: Record) -> Sign | None:
        """The sign that a line has in any position. The last lines get more, from `foot_signs`."""
        line, cells, problem = record
        if line in self.grid.summing_lines or (self.grid.framed and (cells[0] or "").startswith("*")):
            return Sign.CALLED
        if len(cells) == 1:
            return None
        first = cells[0] or next(filter(None, cells), "")
        if first.startswith("---") and is_rule(cells):
            return Sign.NOTE
        labels = [cell for cell in (first, *cells[1:LABEL_COLUMNS]) if cell and mentions(cell)]
        if labels and ("number" in self.kinds or re.fullmatch(_TRAILERS.upper(), first)):
            if not any(map(_BALANCE.fullmatch, labels)):
                is_bare = any(map(_CALLED.fullmatch, labels)) and self._lacks_a_value(cells)
                return Sign.CALLED if is_bare or _CALLED.fullmatch(first) else Sign.MENTIONED
            is_short = len(filled(cells)) < self._usual_count or len(cells) == 2
            if is_short or any(map(_ONLY_BALANCE.fullmatch, labels)):
                return Sign.UNLIKE
        if problem or not self._typed:
            return None
        if self.heading_column is not None and _lone_value(cells) == self.heading_column:
            return Sign.UNLIKE
        if (cells[self._typed[0]] or "")[:1].isalpha() and self._is_a_header(record):
            return Sign.UNLIKE
        return Sign.GAPS if not all(cells) and self.has_gaps(record) and "number" in self.kinds[1:] else None

    def _is_a_header(self, record: Record) -> bool:
        """It is the header of a second table. With declared types it is an error row anyway."""
        names = {record[1][n] for n in self._typed}
        return (
            len(names) > 1
            and self._misfits(record).count("word") >= len(self._typed)
            and not self.grid.file.types
        )

    def foot_signs(self, last: Sequence[Record]) -> dict[int, Sign]:
        """By line, for the table's last lines."""
        if self.grid.file.totals is False:
            return {}
        signs = {record[0]: sign for record in last if (sign := self.sign(record))}
        set_off = {
            below[0] for above, below in pairwise(last) if below[0] > above[0] + self.grid.height(above[1])
        }
        if 2 * len(set_off) >= len(last) > 4 or self.grid.framed:
            set_off = set()
        rows = list(last)
        while rows and self._is_text_only(rows[-1]) and signs.get(rows[-1][0]) is not Sign.CALLED:
            rows.pop()
        follows_total = bool(rows) and signs.get(rows[-1][0]) is Sign.CALLED
        signs |= self._signs_of_remarks(last[len(rows) :], set_off, follows_total)
        for start in (record for record in rows if record[0] in set_off):
            if signs.get(start[0], Sign.UNLIKE) is Sign.UNLIKE and self._starts_another_table(start):
                signs = {line: Sign.UNLIKE for line, _, _ in rows if line >= start[0]} | signs
        for record in rows[max(1, len(rows) - 3) :]:
            if signs.get(record[0]) in (None, Sign.GAPS) and (
                sign := self._sign_of_last(record, record is rows[-1], rows[:-3])
            ):
                signs[record[0]] = sign
        for record in rows[-1:] if "number" in self.kinds else ():
            is_labelled = any(map(_ONLY_TOTAL.search, filled(record[1][LABEL_COLUMNS:])))
            if is_labelled and signs.get(record[0]) is not Sign.CALLED and self.reads_as_total(record):
                signs[record[0]] = Sign.MENTIONED
        if rows and rows[-1][0] not in signs and (self.grid.file.totals or self._is_outsized(rows)):
            signs[rows[-1][0]] = Sign.OUTSIZED
        return signs

    def _starts_another_table(self, record: Record) -> bool:
        return "word" in self._misfits(record) or any(map(_BALANCE.fullmatch, filled(record[1])))

    def _sign_of_last(self, record: Record, is_the_last: bool, above: Sequence[Record]) -> Sign | None:
        _, cells, problem = record
        first, misfits = cells[0] or "", self._misfits(record)
        is_code = first.isdigit() and first.startswith("0")
        starts_oddly = first not in NO_VALUE and not is_code and kind_of(first) != self.kinds[0]
        # In a feed, the first field gives each record's type.
        types = [row[0] for row in self._rows[:50] if row[0] != first]
        has_own_type = len(types) > 1 == len(set(types)) and len(types) + 1 >= len(self._rows[:50])
        # Where tables are stacked, the last rows are like each other and unlike the first.
        is_usual = bool(misfits) and not problem and sum(_layout(cells) == _layout(x[1]) for x in above) > 2
        is_row = is_usual or self._is_detailed(record)
        if is_the_last and "number" in misfits and (starts_oddly or has_own_type) and not is_row:
            return Sign.CALLED
        if problem:
            return None
        is_summary = any(map(_BALANCE.fullmatch, filled(cells))) or (
            not all(cells) and first.lower() in ("average", "mean")
        )
        is_sparse = not (is_row or all(cells)) and self.has_gaps((0, [None, *cells[1:]], None))
        if is_summary or (starts_oddly and is_sparse):
            return Sign.UNLIKE
        return Sign.MISFIT if misfits else None

    def _is_detailed(self, record: Record) -> bool:
        """It has more words in their columns than a total or a trailer, as a customer of any source has."""
        _, cells, problem = record
        pairs = zip(cells[1:], self.kinds[1:], strict=True)
        words = {cell for cell, usual in pairs if cell and usual == "word" == kind_of(cell)}
        return not problem and len(words.difference(NO_VALUE)) >= _WORDS_OF_A_ROW

    def _signs_of_remarks(
        self, block: Sequence[Record], set_off: set[int], follows_total: bool
    ) -> dict[int, Sign]:
        """`block` is the last lines, which have no number or date where a row has."""
        signs: dict[int, Sign] = {}
        for place, record in enumerate(block if len(self.kinds) > 1 else ()):
            texts, is_apart = filled(record[1]), follows_total or record[0] in set_off
            is_text = bool(record[2] or _REMARK.match("".join(texts))) or (
                len(texts) == 1 and not re.fullmatch(r"\S*\d\S*", texts[0])
            )
            cannot_be_rows = any(
                each[2] or self._misfits(each) or _REMARK.match("".join(filled(each[1])))
                for each in block[place:]
            )
            if is_apart and is_text and (cannot_be_rows or (follows_total and record[0] in set_off)):
                signs |= {line: Sign.NOTE for line, _, _ in block[place:]}
                break
            if (is_apart or self._misfits(record)) and len(texts) == 1 < self._usual_count and not record[2]:
                signs[record[0]] = Sign.UNLIKE
        return signs | {
            line: Sign.COUNT for line, cells, _ in block if ROW_COUNT.fullmatch(" ".join(filled(cells)))
        }

    def _misfits(self, record: Record) -> list[str]:
        """The kinds of the cells that are unlike their columns."""
        pairs = zip(record[1], self.kinds, strict=True)
        return [
            kind
            for cell, usual in pairs
            if cell and usual and cell not in NO_VALUE and (kind := kind_of(cell)) != usual
        ]

    def _is_text_only(self, record: Record) -> bool:
        texts = filled(record[1])
        if len(texts) == 1 and (ROW_COUNT.fullmatch(texts[0]) or (record[2] and kind_of(texts[0]) == "word")):
            return True
        are_words = all(kind_of(text) == "word" for text in texts)
        return are_words and (bool(self._typed) or 2 * len(texts) <= len(record[1]))

    def _is_outsized(self, last: Sequence[Record]) -> bool:
        *above, (_, cells, problem) = last
        amounts = [n for n, cell in enumerate(cells) if n and cell and self.kinds[n] == "number"]
        others = [row for row in (*(record[1] for record in above), *self._rows) if row != cells]
        is_largest = (_size(row[n]) < _size(cells[n]) for row in others for n in amounts)
        return len(above) > 2 and not problem and bool(amounts and others) and all(is_largest)


@lru_cache(4096)
def mentions(text: str) -> bool:
    """It speaks of a total or a balance."""
    is_label = len(text) < 80 and not (text[:1] + text[-1:]).isdigit()
    return is_label and bool(_MENTIONED.search(text) or _BALANCE.fullmatch(text))


def _lone_value(cells: Sequence[str | None]) -> int | None:
    """Its column, if the line has nothing else, or only goes on as in "Region:", "North"."""
    columns = [n for n, cell in enumerate(cells) if cell and cell.strip()]
    is_labelled = len(columns) == 2 < len(cells) and filled(cells)[0].endswith(":")
    return columns[0] if len(columns) == 1 or is_labelled else None


def _style(text: str) -> tuple[object, ...]:
    """Reports set a heading off by capitals or a colon, or indent the rows below it."""
    return kind_of(text), text.isupper(), text.rstrip().endswith(":"), text[0].isspace()


def _layout(cells: Sequence[str | None]) -> list[str]:
    return [kind_of(cell) if cell else "" for cell in cells]


def _size(cell: str | None) -> tuple[int, str]:
    """Orders amounts roughly, by their whole digits, without knowing the decimal mark."""
    digits = re.sub("[.,](?:[0-9]{1,2}|[0-9]{4,})(?![0-9])|[^0-9]", "", cell or "")
    return len(digits), digits
