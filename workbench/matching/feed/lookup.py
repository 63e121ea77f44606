"""Answers "do we have this one already?" for a whole or a partial record."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from msgspec import structs

from workbench.errors import WorkbenchError
from workbench.matching.feed.feed import terms_of
from workbench.matching.feed.master import Master
from workbench.matching.fields import strings
from workbench.matching.fields.kinds import NAME_KINDS, UNWEIGHED
from workbench.matching.fields.prepare import fields_of
from workbench.matching.fields.records import GROUP, SCORE, Records, as_text
from workbench.matching.model import MatchModel
from workbench.matching.pairs.cautions import cautions, ceilings
from workbench.matching.pairs.comparison_vectors import compare
from workbench.matching.pairs.match_weights import Scorer
from workbench.matching.scores import score_of

_CANDIDATES = 40


def lookup(
    master: Master, like: Records, model: MatchModel, values: Mapping[str, object], limit: int
) -> pa.Table:
    """`like` has the master's columns."""
    asked = {
        like.named(name): "" if value is None or value != value else str(value)
        for name, value in values.items()
    }
    columns = [name for name, kind in model.kinds.items() if kind not in UNWEIGHED]
    if not any(asked.get(name, "").strip() for name in columns) or limit < 1:
        raise WorkbenchError(
            f"Ask for one row or more, by a value of any of these columns: {', '.join(columns)}."
        )
    # Only what is asked for is compared. The parts of a name, an address or a date go together.
    wanted = {model.kinds.get(name) for name, value in asked.items() if value.strip()}
    wanted |= (
        set(NAME_KINDS)
        if "full name" in wanted or ("full name" in model.kinds.values() and wanted & set(NAME_KINDS))
        else set()
    )
    kinds = {name: model.kinds[name] for name in columns if model.kinds[name] in wanted}
    model = structs.replace(
        model, kinds=kinds, names=[name for name in model.names or [] if name in kinds], decisive=[]
    )
    columns = list(kinds)

    def records(cells: dict[str, strings.Texts]) -> Records:
        return Records(pa.table(cells | {like.id: np.arange(len(cells[columns[0]]))}), like.id, None)

    query = {name: strings.texts([asked.get(name, "")]) for name in columns}
    rows = master.nearest(terms_of(records(query), model, master), max(_CANDIDATES, limit))
    table, size = master.take(rows), len(rows)
    both = records({name: pa.concat_arrays([as_text(table[name]), query[name]]) for name in columns})
    fields = fields_of(both, model.kinds, model.names or [], master.parts[0].fields)
    for field in fields:
        field.count(np.ones(size + 1, bool))
    assert model.weights
    scorer, compared = (
        Scorer(fields, model.weights, size + 1),
        compare(fields, np.arange(size), np.full(size, size)),
    )
    odds, warnings = scorer.odds(compared), cautions(scorer, compared)
    probability = np.minimum(odds / (1 + odds), ceilings(warnings, size))
    best = np.lexsort((-odds, -probability))[:limit]

    def reason(at: int) -> str:
        levels = (
            (field, level) for field, level in zip(fields, compared.levels[:, at], strict=True) if level >= 0
        )
        words = [
            f"{field.name}: {field.comparator.LEVELS[level].words}"
            for field, level in levels
            if field.role != "rest"
        ]
        return "; ".join(words) + "."

    found = table.take(best).append_column(
        GROUP, pa.array(master.numbers[rows[best]], mask=master.numbers[rows[best]] == 0)
    )
    return found.append_column(SCORE, pa.array(score_of(probability[best]))).append_column(
        "reason", strings.texts(list(map(reason, best)))
    )
