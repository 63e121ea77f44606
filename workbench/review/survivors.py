"""The best record of every released entity."""

from __future__ import annotations

from collections import defaultdict

import pandas as pd
import sqlalchemy as sa

from workbench.review.best import best_record
from workbench.review.decision import read_decision
from workbench.review.frames import rows_frame
from workbench.review.ledger import Ledger
from workbench.review.loading import in_order
from workbench.review.queue import in_runs
from workbench.review.record import Key, Record, as_score, label, text
from workbench.store.tables.review import groups


def best_records(ledger: Ledger, released: pd.DataFrame) -> pd.DataFrame:
    picks: dict[tuple[str, Key], list[tuple[str, Key]]] = defaultdict(list)
    with ledger.read() as work:
        setup, order = work.setup, {str(run.job_run_id): run.id for run in work.runs}
        picked = groups.c.state == "done", groups.c.decision.contains('"picks"'), in_runs(work)
        for run_id, decision in work.execute(
            sa.select(groups.c.run_id, groups.c.decision).where(*picked)
        ).all():
            for field, key in read_decision(decision).picks:
                picks[str(work.run(run_id).job_run_id), key].append((field, key))
    shape = ledger.tables(setup).shape
    fields = [name for name in shape.data if name not in ("outcome", "entity_id")]
    wanted = released[
        ["entity_id", "outcome", shape.run.name, shape.source.name, shape.id.name, shape.score.name, *fields]
    ]
    entities: dict[int, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for entity_id, outcome, run, source, record_id, score, *values in (
        wanted.astype(object).where(wanted.notna(), None).to_numpy().tolist()
    ):
        record = Record(
            (text(source), text(record_id)),
            None,
            outcome != "merged",
            as_score(score),
            dict(zip(fields, values, strict=True)),
        )
        entities[entity_id][str(run)].append(record)
    rows = []
    for entity_id, by_run in sorted(entities.items()):
        run = max(by_run, key=order.__getitem__)
        records = in_order(by_run[run])
        chosen = [pick for record in records for pick in picks.get((run, record.key), ())]
        best = best_record(records, fields, setup.best, chosen).values()
        origins = (one.origin and label(one.origin) for one in best)
        rows.append((entity_id, len(records), *(one.value for one in best), *origins))
    return rows_frame(rows, ["entity_id", "records_merged", *fields, *(f"{field}_from" for field in fields)])
