"""Turns a table's columns into fields."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.errors import WorkbenchError
from workbench.matching.arrays import Flags, in_parallel
from workbench.matching.fields import addresses, strings, vocabulary
from workbench.matching.fields.codes import Gender
from workbench.matching.fields.comparator import plain_words
from workbench.matching.fields.dates import from_parts
from workbench.matching.fields.field import Field, cleaned, numbered, of_people
from workbench.matching.fields.kinds import FIELD_KINDS, NAME_KINDS, UNWEIGHED, Kind
from workbench.matching.fields.names import name_parts
from workbench.matching.fields.numbers import numbers_in
from workbench.matching.fields.records import Records
from workbench.matching.fields.strings import Texts
from workbench.matching.fields.texts import LegalForm, OtherColumns

_OF_FIRMS = ("organisation", "full name")


def fields_of(
    records: Records, kinds: Mapping[str, str], names: Sequence[str], master: Sequence[Field] = ()
) -> list[Field]:
    """`names` are the columns that say what a record is called; the first with a value does."""
    builder = _Builder(records, kinds, names, {field.name: field for field in master})
    having = builder.having
    jobs: list[Callable[[], list[Field]]] = [
        builder.people,
        builder.name,
        builder.forms,
        builder.streets,
        builder.in_parts,
    ]
    for kind in FIELD_KINDS:
        if kind not in (*NAME_KINDS, "street", "date part", "coordinates") and having(kind):
            jobs.append(partial(builder.columns, having(kind), FIELD_KINDS[kind]))
    # The slowest, such as emails, are near the end, and should not start last.
    made = in_parallel(lambda job: job(), jobs[::-1], records.size)
    fields = [field for some in reversed(made) for field in some]
    return fields + builder.rest(fields)


@dataclass
class _Builder:
    records: Records
    kinds: Mapping[str, str]
    names: Sequence[str]
    master: dict[str, Field]

    def having(self, *wanted: str) -> list[str]:
        return [column for column, kind in self.kinds.items() if kind in wanted and column not in self.names]

    def _built(self, *fields: Field) -> list[Field]:
        """Those that hold anything, with their comparators. They have the same values, and may share one."""
        made = {}
        for field in (kept := [field for field in fields if (field.codes >= 0).any()]):
            field.master, comparator = self.master.get(field.name), field.kind.comparator
            if comparator not in made:
                made[comparator] = comparator(field.values, field.master and field.master.comparator)
            field.comparator = made[comparator]
        return kept

    def _joined(self, columns: list[str], between: str = " ") -> Texts:
        parts = map(self.records.compared, columns)
        return pc.binary_join_element_wise(*parts, pa.scalar(between, strings.TEXT))

    @cached_property
    def _firms(self) -> Flags:
        """In a column that names both people and firms, the firms."""
        mixed = [column for column in self.names if self.kinds[column] == "full name"]
        if not mixed:
            return np.zeros(self.records.size, bool)
        words = strings.Words(plain_words(self._joined(mixed), drop="'`."))
        return words.per_value(words.among(vocabulary.FIRM_WORDS)) > 0

    def people(self) -> list[Field]:
        """The parts of a name share their numbering, so that swapped parts can be found."""
        columns = {
            kind: [column for column in self.kinds if self.kinds[column] == kind] for kind in NAME_KINDS
        }
        if not (everywhere := [column for some in columns.values() for column in some]):
            return []
        *parts, generation, gender = name_parts(
            *(
                [strings.blanked(self.records.compared(c), self._firms) for c in some]
                for some in columns.values()
            )
        )
        codes, values = numbered(pa.concat_arrays(parts))
        fields = []
        for kind, part in zip(NAME_KINDS, np.split(codes, 3), strict=False):
            origin = columns[kind] or columns["full name"]
            fields.append(
                Field(origin[0] if columns[kind] else kind, origin, FIELD_KINDS[kind], part, values)
            )
        fields = self._built(*fields)
        fields += self._built(
            Field("generation", everywhere, Kind(Gender, "generation"), *numbered(generation))
        )
        if strings.lengths(gender).any():
            # One source may have a column for what another writes before the name.
            stated = (Gender.clean(self.records.compared(column)) for column in self.having("gender"))
            gender = strings.first_present(*stated, gender)
        if all(strings.is_in(gender, [each]).any() for each in "mf"):
            fields += self._built(
                Field("gender by title", everywhere, FIELD_KINDS["gender"], *numbered(gender))
            )
        return fields

    def name(self) -> list[Field]:
        if not self.names:
            return []
        written, clean, kinds = [], [], []
        for column in self.names:
            written.append(self._without_people(column))
            kinds.append(FIELD_KINDS["organisation" if self.kinds[column] in _OF_FIRMS else "title"])
            codes, originals = strings.encoded(written[-1])
            clean.append(kinds[-1].comparator.clean(originals).take(codes))
        names = list(self.names)
        shown = strings.first_present(*written) if names[1:] or self.kinds[names[0]] == "full name" else None
        name = Field(
            " or ".join(names), names, kinds[0], *numbered(strings.first_present(*clean)), shown, True
        )
        return self._built(name)

    def _without_people(self, column: str) -> Texts:
        values = self.records.compared(column)
        return strings.blanked(values, ~self._firms) if self.kinds[column] == "full name" else values

    def forms(self) -> list[Field]:
        """Of the firm that a record stands for, or that its person works for."""
        columns = [name for name in self.names if self.kinds[name] in _OF_FIRMS] + self.having("organisation")
        if not columns:
            return []
        forms = cleaned(strings.first_present(*map(self._without_people, columns)), LegalForm)
        return self._built(Field("legal form", columns, Kind(LegalForm, "form"), *forms))

    def streets(self) -> list[Field]:
        """Also the town and postcode of an address on one line, unless they have columns of their own."""
        if not (columns := self.having("street")):
            return []
        name, known, lines = " + ".join(columns), set(self.kinds.values()), self._joined(columns)
        parts = {"street": lines}
        split = f"street in {name}" in self.master if self.master else addresses.holds_towns(lines)
        if not {"postcode", "city"} <= known and split:
            parts = dict(zip(("street", "postcode", "city"), addresses.taken_apart(lines), strict=True))
        fields = []
        for kind, part in parts.items():
            if kind == "street" or kind not in known:
                called, written = (f"{kind} in {name}", part) if len(parts) > 1 else (name, None)
                values = cleaned(part, FIELD_KINDS[kind].comparator)
                fields += self._built(Field(called, columns, FIELD_KINDS[kind], *values, written))
        return fields

    def in_parts(self) -> list[Field]:
        """A date in three columns, and coordinates in two."""
        fields = []
        for kind, count, needs in (
            ("date part", 3, "A date in parts needs three columns, for year, month and day"),
            ("coordinates", 2, "Coordinates need two columns, for latitude and longitude"),
        ):
            if not (columns := self.having(kind)):
                continue
            if len(columns) != count:
                raise WorkbenchError(f"{needs}. It has: {', '.join(columns)}.")
            if kind == "date part":
                values = from_parts([self.records.compared(column) for column in columns])
            else:
                values = self._joined(sorted(columns, key=self._unlike_a_latitude), ";")
            codes = cleaned(values, FIELD_KINDS[kind].comparator)
            fields += self._built(Field(" + ".join(columns), columns, FIELD_KINDS[kind], *codes))
        return fields

    def _unlike_a_latitude(self, column: str) -> tuple[bool, bool]:
        return "lat" not in column.lower(), bool(
            (np.abs(numbers_in(self.records.compared(column))) > 90).any()
        )

    def columns(self, columns: list[str], kind: Kind) -> list[Field]:
        fields = []
        for some in [columns] if kind.interchangeable else [[column] for column in columns]:
            cells = pa.concat_arrays(list(map(self.records.compared, some)))
            # Distinctive values seldom repeat, so it does not pay to clean each only once.
            codes, values = (
                numbered(kind.comparator.clean(cells))
                if kind.distinctive
                else cleaned(cells, kind.comparator)
            )
            parts = zip(some, np.split(codes, len(some)), strict=True)
            fields += self._built(*(Field(column, [column], kind, part, values) for column, part in parts))
        return fields

    def rest(self, fields: list[Field]) -> list[Field]:
        """For the records that name no person, the words of all their other columns."""
        columns = self.having(*set(self.kinds.values()) - {*UNWEIGHED, "number", "coordinates", *NAME_KINDS})
        people = of_people(fields, self.records.size)
        if not columns or people.all() or not any(field.names_records for field in fields):
            return []
        values = cleaned(strings.blanked(self._joined(columns), people), OtherColumns)
        return self._built(Field("the other columns together", columns, Kind(OtherColumns, "rest"), *values))
