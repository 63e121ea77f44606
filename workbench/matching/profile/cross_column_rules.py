"""The kinds of column that only the other columns can decide, and which columns name a record."""

from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np
from rapidfuzz import fuzz

from workbench.matching.arrays import Flags
from workbench.matching.fields import headers, strings
from workbench.matching.fields.comparator import plain_words
from workbench.matching.fields.dates import DAY, MONTH, YEAR
from workbench.matching.fields.kinds import IGNORE, NAME_KINDS, WATCHED
from workbench.matching.profile.samples import AMOUNT, SMALL_NUMBERS, WORD, Choice, Sample

_TEXTS = ("title", "organisation", "long text", WORD)
_AGES = ("date", "date part", "age or birth year")
_PERSONAL = ("gender", *_AGES)
_CONTACT = ("email", "phone", "street")
_OF_PEOPLE = (headers.BIRTH, "phone", "gender", "surname", "full name")
_PAIRS_READ = 300
_MOST_OF_A_KIND = 6


@dataclass
class CrossColumnRules:
    choices: dict[str, Choice]
    samples: dict[str, Sample]
    given: set[str]
    """The columns whose kind the user set, which stays."""

    def apply(self) -> list[str]:
        """Returns the columns that say what a record is called, if it names no person."""
        self._in_parts()
        self._not_people()
        self._towns()
        self._parts_of_names()
        self._other_people()
        names = self._names()
        self._descriptions(names)
        self._addresses()
        self._shared_codes(names)
        self._watched(names)
        return names

    def _having(self, *kinds: str) -> list[Sample]:
        return [self.samples[column] for column, choice in self.choices.items() if choice.kind in kinds]

    def _open(self, *kinds: str) -> list[Sample]:
        return [sample for sample in self._having(*kinds) if sample.column not in self.given]

    def _guessed(self, *kinds: str) -> list[Sample]:
        return [sample for sample in self._open(*kinds) if sample.hint is None]

    def _kind(self, sample: Sample) -> str:
        return self.choices[sample.column].kind

    def _set(self, sample: Sample, kind: str, why: str = "from its values and the other columns") -> None:
        self.choices[sample.column] = Choice(kind, why)

    def _offset(self, sample: Sample, other: Sample) -> int:
        return list(self.choices).index(sample.column) - list(self.choices).index(other.column)

    def _in_parts(self) -> None:
        samples = [one for one in self.samples.values() if one.column not in self.given]
        for three in zip(samples, samples[1:], samples[2:], strict=False):
            for year, month, day in permutations(three):
                dated = min(year.share(YEAR), month.share(MONTH), day.share(DAY)) > 0.9
                if (
                    dated
                    and (year.share("^1") > 0.2 or year.hint == headers.BIRTH)
                    and not self._having("date", "date part")
                ):
                    for part in three:
                        self._set(part, "date part")
        degrees = [one for one in samples if one.share(r"^-?[0-3]?\d?\d([.,]\d+)?$") > 0.9]
        fine = [
            one for one in degrees
            if one.hint == headers.DEGREES or (one.hint is None and one.share(r"[.,]\d{3}") > 0.3)
        ]  # fmt: skip
        both = next(((a, b) for a, b in pairwise(fine) if self._offset(b, a) == 1), ())
        for part in both if not self._having("coordinates") else ():
            self._set(part, "coordinates")

    def _not_people(self) -> None:
        """Many titles and firms' names look like people's, and the people beside a title only describe it."""
        titles = [
            one for one in self._open("long text") if one.hint == headers.TITLE and not one.much_repeated
        ]
        for title in self._having("title") + [one for one in titles[:1] if not self._is_a_job(one)]:
            for sample in self._open(WORD, "street", "city", *NAME_KINDS):
                if sample.within(title.filled) > 0.8:
                    self._set(sample, "long text", "it describes what the title names")
        firm = any(one.hint for one in self._having("organisation"))
        reachable = bool(self._having(*_PERSONAL, *_CONTACT))
        for sample in self._open("full name"):
            if sample.hint == "full name":
                continue
            works = [
                one for one in self._having("long text", "full name")
                if one.given_names < 0.3 and one.hint in (None, headers.NAME) and not one.much_repeated
                and one.within(sample.filled) > 0.5
            ]  # fmt: skip
            if sample.given_names < 0.3 and (firm or not reachable):
                self._set(sample, "long text")
            elif works and not reachable and not sample.hint:
                self._set(sample, "maker", "it names who made what the title names")

    def _is_a_job(self, title: Sample) -> bool:
        return any(
            one.hint in _OF_PEOPLE or self._kind(one) == "email"
            or (one.hint == "organisation" and one.distinct > 0.5 * title.distinct)
            for one in self.samples.values() if title.within(one.filled) > 0.5
        )  # fmt: skip

    def _towns(self) -> None:
        guessed = self._guessed(WORD, "full name", "organisation")
        guessed += [
            one for one in self._guessed("category") if one.distinct > 5 and one.share(r"\pL{4}") > 0.8
        ]
        for postcode in self._open("postcode")[:1] if guessed and not self._having("city") else []:
            beside = {sample: abs(self._offset(sample, postcode)) == 1 for sample in guessed}
            town = max(guessed, key=lambda sample: sample.follows(postcode) + 0.15 * beside[sample])
            named = self._having(WORD, "organisation", *NAME_KINDS)
            if len(named) > 1 and (beside[town] or town.follows(postcode) > 0.5):
                self._set(town, "city")

    def _parts_of_names(self) -> None:
        # "Nombre" beside "Apellidos" is the given name, and "Name" beside "Vorname" the surname.
        parts = {self._kind(sample) for sample in self._having("given name", "surname")}
        for sample in [one for one in self._open(WORD, "full name") if one.hint == headers.NAME][:1]:
            if len(parts) == 1 and sample.mean_words < 1.9:
                self._set(sample, "surname" if "given name" in parts else "given name")
        words = [one for one in self._open(WORD) if one.mean_words < 1.7]
        if words and not self._having("given name"):
            best = max(words, key=lambda sample: sample.given_names * sample.size)
            others = [one for one in self._having("full name", *_TEXTS[:3]) if best.within(one.filled) > 0.5]
            personal = self._having(*_PERSONAL, *_CONTACT) or self._having("surname")
            if (
                (personal or not others)
                if best.given_names > 0.3
                else (words[1:] and personal and not others)
            ):
                self._set(best if best.given_names > 0.15 else words[0], "given name")
        for given in self._having("given name")[:1]:
            doubles = [one for one in self._guessed("full name", "long text") if one.mean_words < 2.3]
            # A middle name is often blank, and a surname seldom.
            others = sorted(
                self._open(WORD) + doubles,
                key=lambda one: (one.size < 0.6 * given.size, abs(self._offset(one, given) - 0.1)),
            )
            for sample in others[:1] if not self._having("surname") else []:
                self._set(sample, "surname")
            # A second given name or surname tells people apart as a middle name does.
            seconds = [
                one for one in self._open(WORD)
                if self._offset(one, given) == 1 and (one.given_names > 0.3 or one.hint == headers.NAME)
            ]  # fmt: skip
            later = self._open("given name")[1:] + self._open("surname")[1:]
            seconds += [one for one in later if headers.names_second(one.column)]
            for sample in seconds[:1] if not self._having("middle name") else []:
                self._set(sample, "middle name")

    def _other_people(self) -> None:
        """A mother's or a doctor's name must not stand in for the record's own."""
        people = self._having("given name", "full name")
        most = max((one.size for one in people), default=0)
        people.sort(key=lambda one: (one.column not in self.given, one.of_another, one.size < most / 2))
        people += [
            one for one in self._open(WORD) if most and (one.given_names > 0.3 or one.hint == headers.NAME)
        ]
        for other in people[1:]:
            rows = [(set(a.split()), set(b.split())) for a, b in other.beside(people[0])]
            same = sum(len(a & b) >= min(len(a), len(b), 2) for a, b in rows)
            if other.column in self.given or 2 * same >= len(rows) or other.within(people[0].filled) < 0.5:
                continue
            parts = self._open("middle name", "surname", WORD) if self._kind(other) != "full name" else []
            for part in (other, *parts):
                nearest = min(people, key=lambda one: abs(self._offset(part, one) - 0.6))
                if part is other or (part.of_another if other.of_another else nearest is other):
                    self._set(part, "other name", f"it is not the name in {people[0].column}")

    def _names(self) -> list[str]:
        """The best column of text, and then the best for the records that this leaves with no name."""
        if not self.samples:
            return []
        named: Flags = np.zeros(len(next(iter(self.samples.values())).filled), bool)
        for sample in self._having("given name", "surname", "full name"):
            named |= sample.filled
        names = [one for one in self._having("full name") if one.firms > 0.02]
        texts = self._having(*_TEXTS)
        if not texts and not self._having(*_CONTACT, "identifier"):
            texts = self._having("maker", "city")
        while unnamed := [one for one in texts if one.within(~named) > 0.5 or self._kind(one) == "title"]:
            most = max(one.distinct for one in unnamed)
            name = min(unnamed, key=lambda one: self._unfit_as_name(one, named, most))
            names.append(name)
            texts.remove(name)
            named = named | name.filled
            if name.column not in self.given:
                reachable = any(name.within(one.filled) > 0.5 for one in self._having(*_CONTACT))
                firm = self._kind(name) == "organisation" or (reachable and name.hint != headers.TITLE)
                reason = f"{self.choices[name.column].reason}; it names the record"
                self._set(name, "organisation" if firm else "long text", reason)
        return [name.column for name in names]

    def _unfit_as_name(self, text: Sample, named: Flags, most: int) -> tuple[bool, ...]:
        return (
            self._kind(text) != "title",
            (text.filled & ~named).sum() < 0.5 * (~named).sum(),
            text.distinct < 0.15 * most,
            text.hint not in (headers.TITLE, headers.NAME, "organisation"),
            text.mean_words > 25,
            text.firms < 0.4 and text.hint != headers.TITLE and text.given_names + text.initials > 0.5,
            self._kind(text) == WORD and text.hint is None and text.distinct < 0.6 * most,
        )

    def _descriptions(self, names: list[str]) -> None:
        """What is left describes the record. Amounts and years tell things apart, but not people or firms."""
        titles = [self.samples[name] for name in names if self.choices[name].kind in ("title", "long text")]
        firms = [self.samples[name] for name in names if self.choices[name].kind != "full name"]
        places = self._having("city", "postcode")[:_MOST_OF_A_KIND]
        for sample in self.samples.values():
            kind, reason = self.choices[sample.column]
            if sample.column in (*self.given, *names) or not sample.size:
                continue
            if not any(sample.within(title.filled) > 0.5 for title in titles):
                if kind == WORD:
                    placed = not places or any(sample.follows(place) > 0.7 for place in places)
                    self._set(sample, "city" if placed else "category")
                elif kind == "organisation" and firms and sample.within(firms[0].filled) > 0.5:
                    self._set(sample, "long text", f"{firms[0].column} names the record")
                elif kind == "maker":
                    self._set(sample, "category")
            elif (
                sample.share(r"^\W*(1[5-9]|20)\d\d(\.0|\D{0,3})$") > 0.7
                and sample.hint != headers.BOOKKEEPING
            ):
                self._set(sample, "year of issue")
            elif (
                reason in (AMOUNT, SMALL_NUMBERS)
                and sample.share(r"\d") > 0.7
                and (sample.hint or sample.repeats)
            ):
                self._set(sample, "number", "it may tell the variants of a thing apart")
            elif kind == IGNORE and headers.FEATURES.intersection(headers.words_in(sample.column)):
                self._set(sample, "category", "it may tell the variants of a thing apart")
            elif kind in (WORD, "organisation"):
                self._set(sample, "long text")
            elif kind == "postcode" and not sample.hint:
                self._set(sample, "category")
        # The many categories of a wide table would only cost time.
        for kind in ("category", "postcode", "city", "long text", "number"):
            others = [one for one in self._open(kind) if one.column not in names]
            for sample in sorted(others, key=lambda one: one.hint is None)[
                _MOST_OF_A_KIND * (1 + bool(titles)) :
            ]:
                self._set(sample, IGNORE, f"enough other columns of the kind {kind} are compared")

    def _addresses(self) -> None:
        for sample in self._open(IGNORE):
            if self.choices[sample.column].reason == SMALL_NUMBERS and any(
                abs(self._offset(street, sample)) == 1 and street.share(r"\d") < 0.3
                for street in self._open("street")
            ):
                self._set(sample, "street", "house numbers, from the column beside it")

    def _shared_codes(self, names: list[str]) -> None:
        """A code that different people share is a postcode or a branch's number, not a person's."""
        people = [one.column for one in self._having(*NAME_KINDS)]
        for sample in self._open("identifier") if people else []:
            if sample.hint != headers.PERSONAL_ID and _strangers_share(sample, people + names):
                kind = "postcode" if self._having("street") else "category"
                self._set(sample, kind if sample.repeats else IGNORE, "different names share its values")

    def _watched(self, names: list[str]) -> None:
        """What was left out on a guess may be all that tells two records apart, such as an invoice's date."""
        named = [self.samples[name] for name in names if self.choices[name].kind != "full name"]
        aged = self._having(*_AGES)  # Then no other date is a birth date.
        for sample in self._open(IGNORE):
            its = {self._kind(name) for name in named if sample.within(name.filled) > 0.5}
            typed = bool(its and headers.FEATURES.intersection(headers.words_in(sample.column)))
            things = bool(its - {"organisation"})
            # What someone owes, or a flag on them, differs from system to system.
            passing = sample.hint == headers.AMOUNT or sample.records.says_nothing(sample.column)
            if (
                sample.size
                and (typed or sample.hint != headers.BOOKKEEPING)
                and (things or not passing)
                and (its or not (aged and sample.years))
            ):
                self._set(sample, WATCHED, self.choices[sample.column].reason)


def _strangers_share(sample: Sample, names: list[str]) -> bool:
    values = sample.records.compared(sample.column)
    codes = strings.encoded(values)[0]
    rows = np.flatnonzero(strings.lengths(values))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    twice = np.flatnonzero(codes[rows[1:]] == codes[rows[:-1]])
    # One pair for each value, so that a single placeholder does not decide.
    twice = twice[np.unique(codes[rows[twice]], return_index=True)[1]]
    twice = twice[:: len(twice) // _PAIRS_READ + 1]
    if len(twice) < 5:
        return False
    one, other = (
        [
            " ".join(parts)
            for parts in zip(
                *(plain_words(sample.records.compared(c, side)).to_pylist() for c in names), strict=True
            )
        ]
        for side in (rows[twice], rows[twice + 1])
    )
    return bool((strings.measured(one, other, fuzz.token_set_ratio) < 75).mean() > 0.5)
