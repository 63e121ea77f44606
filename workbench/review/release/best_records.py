"""The best record of every released entity."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import sqlalchemy as sa

from workbench.review.model.best_record import best_record, check_dates, parse_rule
from workbench.review.model.column_sets import column_sets
from workbench.review.model.decision import read_decision
from workbench.review.model.record import Key, Record, as_score, comparable, in_order
from workbench.review.release.entity_ids import EntityBook
from workbench.review.release.outcomes import KEY, combined, current_book, outcomes, run_outcomes
from workbench.review.staging.schema import released_name
from workbench.review.store.corrections import ByRecord, in_force, read_corrections, typed_like
from workbench.review.store.filters import in_runs
from workbench.review.store.transactions import Ledger, Work
from workbench.store.tables.review import groups

_Picks = Mapping[tuple[int, Key], list[tuple[str, Key]]]


def best_records(ledger: Ledger, job_run_id: object) -> pd.DataFrame:
    if job_run_id is None:
        with current_book(ledger) as book:
            return current_best_records(book, "true")
    rows = outcomes(ledger, job_run_id)
    rows = rows[rows["outcome"] != "waiting"]
    with ledger.read() as work:
        run_id = next((run.id for run in work.runs if str(run.job_run_id) == str(job_run_id)), 0)
    return _best(ledger, rows, pd.Series(run_id, rows.index), rows["outcome"] != "merged")


def current_best_records(book: EntityBook, condition: str) -> pd.DataFrame:
    """Of the entities of `records` that meet the condition, and whose current records are all released."""
    session = book.unpack()
    session.execute(f"""
        create or replace table wanted as
        select *, count(*) over (partition by entity_id) as _size from records
            where current and ({condition})""")
    with book.ledger.read() as work:
        tables = book.ledger.tables(work.setup)
        runs = [work.run(id) for (id,) in session.rows("select distinct run_id from wanted order by 1") if id]
    frames = []
    for run in runs:
        of_run = f"from wanted where run_id = {run.id}"
        rows = run_outcomes(book, run, f"select source, id {of_run}")
        rows = rows[rows["outcome"] != "waiting"].drop(columns="entity_id")
        facts = session.frame(
            f"select {KEY} as _key, entity_id, run_id as _run, survivor as _leads, _size {of_run}"
        )
        frames.append(rows.merge(facts, on="_key"))
    rows = combined(tables, frames)
    if rows.empty:
        return _best(book.ledger, rows, rows["entity_id"], rows["outcome"] != "merged")
    rows = rows[rows.groupby("entity_id")["_size"].transform("size") == rows["_size"]]
    # A correction outlasts the record that it was made on.
    former = session.frame(f"""
        select entity_id as entity, source, id, false as leads from records
        where not current and ({condition})""")
    return _best(book.ledger, rows, rows["_run"], rows["_leads"], former)


def _best(
    ledger: Ledger,
    rows: pd.DataFrame,
    run: pd.Series[Any],
    leads: pd.Series[Any],
    former: pd.DataFrame | None = None,
) -> pd.DataFrame:
    with ledger.read() as work:
        setup, picks, corrections = work.setup, read_picks(work), read_corrections(work)
    shape = ledger.tables(setup).shape
    fields = [released_name(name) for name in shape.data]
    rules = {released_name(name): rule for name, rule in setup.best.items()}
    sets = [[*map(released_name, names)] for names in column_sets(shape.data, setup.together)]
    for kind, column in map(parse_rule, rules.values()):
        if kind == "most_recent" and column in rows:
            check_dates(column, rows[column].dropna().drop_duplicates())
    rows = rows.sort_values("entity_id", kind="stable")
    source, record_id = (_as_keys(rows[released_name(column.name)]) for column in (shape.source, shape.id))
    facts = pd.DataFrame(
        {
            "entity": rows["entity_id"],
            "run": run[rows.index],
            "source": source,
            "id": record_id,
            "leads": leads[rows.index],
            "score": rows[released_name(shape.score.name)],
        }
    )
    sizes = facts.groupby("entity").size()
    labels = (source + "/" + record_id).where(source != "", record_id)
    # Most entities are one record, which is its own best.
    firsts, merged = rows.index[~facts["entity"].duplicated()], facts["entity"].duplicated(keep=False)
    winners = _winners(facts[merged], rows.loc[merged, fields], sets, rules, picks)
    has_several = (sizes > 1).to_numpy()
    values, origins = {}, {}
    for field in fields:
        chosen = firsts.to_numpy().copy()
        chosen[has_several] = winners[field]
        values[field] = rows[field].loc[chosen].reset_index(drop=True)
        filled = values[field].notna() & (as_texts(values[field]).str.strip() != "")
        origins[f"{field}_from"] = labels.loc[chosen].reset_index(drop=True).where(filled)
    best = pd.DataFrame({"entity_id": sizes.index, "records_merged": sizes.to_numpy(), **values, **origins})
    _correct(best, facts if former is None else pd.concat([facts, former]), corrections)
    return best


def _correct(best: pd.DataFrame, owners: pd.DataFrame, corrections: ByRecord) -> None:
    touched = owners[owners["id"].isin({key[1] for key in corrections})]
    for entity, members in touched.groupby("entity"):
        place = best["entity_id"] == entity
        keys = dict(zip(zip(members["source"], members["id"], strict=True), members["leads"], strict=True))
        for name, row in in_force(corrections, keys, next(filter(keys.get, keys), None)).items():
            if (field := released_name(name)) not in best:
                continue
            example = next(iter(best[field].dropna().head(1).tolist()), "")
            try:
                value: Any = typed_like(example, row.value)
                best.loc[place, field] = value
            except (ValueError, TypeError):
                best[field] = best[field].astype(object)
                best.loc[place, field] = row.value
            best.loc[place, f"{field}_from"] = f"corrected by {row.made_by or 'the administrator'}"


def as_texts(column: pd.Series[Any]) -> pd.Series[str]:
    """Each value's text is the same whatever the other values are."""
    if column.dtype == object or column.dtype.kind in "Mm":
        column = column.astype(object).map(str, na_action="ignore")
    return column.astype("str")


def _as_keys(column: pd.Series[Any]) -> pd.Series[Any]:
    exact = column.map(comparable, na_action="ignore") if column.dtype == float else column
    return exact.astype("str").fillna("")


def read_picks(work: Work) -> _Picks:
    picks = defaultdict(list)
    picked = groups.c.state == "done", groups.c.decision.contains('"picks"'), in_runs(work)
    for run_id, decision in work.execute(sa.select(groups.c.run_id, groups.c.decision).where(*picked)):
        for field, key in read_decision(decision).picks:
            picks[run_id, key].append((released_name(field), key))
    return picks


def _winners(
    facts: pd.DataFrame,
    data: pd.DataFrame,
    sets: Sequence[Sequence[str]],
    rules: Mapping[str, str],
    picks: _Picks,
) -> Mapping[str, Sequence[int]]:
    """For each field, the row that each entity takes it from."""
    entities: dict[int, dict[Key, tuple[int, int, Record]]] = defaultdict(dict)
    fields = list(data.columns)
    plain = (frame.astype(object).where(frame.notna(), None).to_numpy().tolist() for frame in (facts, data))
    for row, (entity, run, source, record_id, leads, score), cells in zip(facts.index, *plain, strict=True):
        values = dict(zip(fields, cells, strict=True))
        record = Record((source, record_id), None, leads, as_score(score), values)
        entities[entity][record.key] = row, run, record
    winners = defaultdict(list)
    for members in entities.values():
        records = in_order([record for _, _, record in members.values()])
        chosen = [pick for key, (_, run, _) in members.items() for pick in picks.get((run, key), ())]
        for field, best in best_record(records, sets, rules, chosen).items():
            winners[field].append(members[best.origin or _empty(records, field)][0])
    return winners


def _empty(records: Sequence[Record], field: str) -> Key:
    """A record that has no value in this field, for an entity whose best record has none."""
    return next(record.key for record in records if not comparable(record.values[field]).strip())
