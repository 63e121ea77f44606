"""What a join does to rows: it drops those with no match, and repeats those with several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from workbench.engine.quoting import identifier, identifiers
from workbench.engine.session import Session
from workbench.explain.causes.row_patterns import ROWS, Contrast, Trait
from workbench.explain.diff.column_pairs import ColumnPair, Which
from workbench.explain.diff.words import Secrets, Words, as_text, listed, shown, they

_LOOSELY = {"letter case": "lower({})", "spaces at the ends": "trim({})", "leading zeros": "ltrim({}, '0')"}


@dataclass(frozen=True)
class Link:
    """A join of some rows to another object, on equal columns."""

    name: str
    """Of the object that is looked up."""
    relation: str
    on: Sequence[ColumnPair]
    """The rows' own column is the old one."""
    origin: Callable[[bool, str], str] = lambda *_: ""
    """A sentence on where some of its values came to repeat (true) or went missing (false)."""

    def with_origin(self, said: Words, repeats: bool, rows: str) -> Words:
        origin = self.origin(repeats, f"(select distinct {identifiers(x.name for x in self.on)} from {rows})")
        return Words.of(said, origin and f" {origin}")

    def values(self, which: Which, template: str = "{}") -> list[str]:
        alias = ROWS if which == "old" else "_looked_up"
        values = [pair.comparable(which, f"{alias}.{identifier(pair[which].name)}") for pair in self.on]
        return [value if template == "{}" else template.format(f"{value}::varchar") for value in values]

    def matches(self, template: str = "{}") -> str:
        """SQL for how many of its rows match."""
        pairs = zip(self.values("old", template), self.values("new", template), strict=True)
        equal = " and ".join(f"{own} = {other}" for own, other in pairs)
        return f"(select count(*) from {self.relation} as _looked_up where {equal})"


def named_values(
    session: Session, rows: str, on: Sequence[ColumnPair], secrets: Secrets
) -> tuple[Words, int]:
    """The rows' values in the old columns, as in "product_id 98 and 99", and how many there are."""
    names = [pair.name for pair in on]
    cells = ", ".join(as_text(identifier(pair.name), pair.old) for pair in on)
    found = session.rows(
        f"select count(*) over (), {cells} from (select distinct {identifiers(names)} from {rows}) "
        f"order by {identifiers(names)} limit 3"
    )
    total, what = found[0][0], _together(names)
    texts = [_together([shown(x, pair.old) for x, pair in zip(row[1:], on, strict=True)]) for row in found]
    plain = f"one {what}" if total == 1 else f"{total:,} values of {what}"
    secret = [*names, *(pair.new.name for pair in on)]
    return secrets.words(secret, f"{what} {listed(texts, total=total)}", plain), total


def how_often(least: int, most: int) -> str:
    return "more than once" if least != most else "twice" if most == 2 else f"{most:,} times"


def _together(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


def unmatched(contrast: Contrast, link: Link) -> Trait:
    def words(count: int, rows: str) -> Words:
        values, _ = named_values(contrast.session, rows, link.on, contrast.secrets)
        said = Words.of(they(count, "has", "have"), f" no match in {link.name}: ", values, ".")
        loosely = contrast.matches(rows, [f"{link.matches(template)} > 0" for template in _LOOSELY.values()])
        near, ignored = max(zip(loosely, _LOOSELY, strict=True), key=lambda each: each[0])
        who = ("It" if count == 1 else "They") if near == count else f"{near:,} of them"
        return (
            Words.of(said, f" {who} would match if {ignored} did not count.")
            if 0 < near <= count
            else link.with_origin(said, False, rows)
        )

    return Trait("no match", f"{link.matches()} = 0", words, link.on[0].name, decisive=True)


def matched_twice(contrast: Contrast, link: Link) -> Trait:
    def words(_: int, rows: str) -> Words:
        values, total = named_values(contrast.session, rows, link.on, contrast.secrets)
        ((least, most),) = contrast.session.rows(
            f"select min(n), max(n) from (select {link.matches()} as n from {rows} as {ROWS})"
        )
        times = how_often(least, most)
        said = Words.of(values, f" {'occurs' if total == 1 else 'each occur'} {times} in {link.name}.")
        return link.with_origin(said, True, rows)

    return Trait("repeated match", f"{link.matches()} > 1", words, link.on[0].name, decisive=True)


def brought_in(contrast: Contrast, link: Link) -> Trait:
    where = f" also in {link.name}, and no other row is."
    is_whole = 2 * len(link.on) > len(contrast.columns)
    test = f"{link.matches()} > 0" if is_whole else "false"
    return Trait("other input", test, lambda count, _: Words.of(they(count, "is", "are"), where))
