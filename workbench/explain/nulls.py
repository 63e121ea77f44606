"""NULLs at the object where their column begins: a source, or a step such as a left join."""

from collections.abc import Iterator

from workbench.audit.findings import Cause
from workbench.engine.quoting import identifier
from workbench.errors import counted
from workbench.explain.finding import sample
from workbench.explain.lineage import Lineage
from workbench.explain.links import unmatched
from workbench.explain.scenes import Scenes
from workbench.explain.traits import Contrast
from workbench.explain.walking import Stage
from workbench.explain.words import Words


def first_nulls(lineage: Lineage, name: str, folded_column: str) -> Iterator[Cause]:
    side, column = lineage.side(name), lineage.columns(name)[folded_column].name
    session, secrets = lineage.evidence.session, lineage.secrets
    rows, others = (f"(from {side.relation} where {identifier(column)} is {x}null)" for x in ("", "not "))
    if not (count := session.count(rows)):
        return
    carriers = lineage.carriers(name, lineage.objects)
    lead = f"{name} has {column} NULL in" if carriers else f"{name} arrived with {column} NULL in"
    words, reason = Words.of(lead, f" {counted(count, 'row')}."), "null"
    contrast = Contrast(session, rows, count, others, side.count - count, side.columns, secrets)
    links = Scenes(lineage, Stage(carriers, (name,), ()), side, []).links(name)
    for trait in (unmatched(contrast, link) for link in links):
        if [contrast.matches(each, [trait.test]) for each in (rows, others)] == [[count], [0]]:
            words, reason = Words.of(words, " ", trait.words(count, rows)), trait.reason
            break
    cells = [(each.name, secrets.cell(identifier(each.name), each)) for each in side.columns]
    yield Cause(name, "null", count, *words, reason, column, sample(session, rows, cells))
