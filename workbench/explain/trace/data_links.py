"""Finds the columns on which code that we cannot read, such as a pandas merge, may have joined a lookup."""

from collections.abc import Iterator

from workbench.connectors.databases.read.remote import remote_of
from workbench.engine.quoting import identifier
from workbench.explain.causes.join_causes import Link
from workbench.explain.diff.column_pairs import ColumnPair, folded, hash_of, hash_of_columns
from workbench.explain.diff.sides import Side
from workbench.explain.lineage.graph import Lineage

_ROWS_TRIED = 5_000
_MOST_COLUMNS = 30


def links_in_data(lineage: Lineage, rows: Side, name: str, lookup: str) -> Iterator[Link]:
    """Each pairs a near-unique column of the lookup with one of the rows' that mostly has its values."""
    session, theirs = lineage.evidence.session, lineage.side(lookup)
    columns = [each for each in theirs.columns[:_MOST_COLUMNS] if each.kind in ("integer", "text", "date")]
    if not columns or not rows.count:
        return
    counts = ", ".join(f"count(distinct {hash_of_columns([each])})" for each in columns)
    (distinct,) = session.rows(f"select {counts} from {theirs.relation}")
    keys = [each for each, count in zip(columns, distinct, strict=True) if count >= 0.75 * theirs.count]
    found = []
    for pair in (ColumnPair(own, key) for key in keys[:3] for own in rows.columns[:_MOST_COLUMNS]):
        if len(pair.kinds) > 1 and pair.kinds != {"float", "integer"}:
            continue
        ours, other = (hash_of([pair.hashed(which)]) for which in ("old", "new"))
        share = session.value(
            f"select avg(({ours} in (select {other} from {theirs.relation}))::int) "
            f"from (from {rows.relation} where {identifier(pair.name)} notnull limit {_ROWS_TRIED})"
        )
        if share and share >= 0.5 and _agrees(lineage, name, lookup, pair):
            found.append((share, pair))
    for _, pair in sorted(found, key=lambda each: -each[0]):
        yield Link(lookup, theirs.relation, [pair])


def _agrees(lineage: Lineage, name: str, lookup: str, on: ColumnPair) -> bool:
    """Whether what the output took from the lookup is what a join on these columns gives."""
    made, theirs = lineage.columns(name), lineage.columns(lookup)
    given = {x for feed in lineage.objects[name].inputs if feed != lookup for x in lineage.columns(feed)}
    taken = [ColumnPair(made[x], theirs[x]) for x in theirs if x in made and x not in given]
    own = made.get(folded(on.name)) or made.get(f"{folded(on.name)}_x")
    output = remote_of(lineage.evidence.reading(name))
    if not own or not taken or (output and output.is_too_large()):
        return folded(on.name) == folded(on.new.name)
    key, evidence = ColumnPair(own, on.new), lineage.evidence
    ours, other = (hash_of(x.hashed(which) for x in (key, taken[0])) for which in ("old", "new"))
    share = evidence.session.value(
        f"select avg(({ours} in (select {other} from {evidence.relation(lookup)}))::int) from (from "
        f"{evidence.relation(name)} where {identifier(taken[0].name)} notnull limit {_ROWS_TRIED})"
    )
    return bool(share and share > 0.9)
