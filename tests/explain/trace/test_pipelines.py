"""Pipelines as people write them in pandas and Polars. The truth is worked out in pandas."""

import random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import workbench as wb

_CHANCE, _ROWS = np.random.default_rng(1), 400
RAW = pd.DataFrame(
    {
        "id": np.arange(1, _ROWS + 1),
        "day": pd.Timestamp("2026-01-01") + pd.to_timedelta(_CHANCE.integers(0, 120, _ROWS), "D"),
        "customer_id": _CHANCE.integers(1, 41, _ROWS),
        "region": _CHANCE.choice(["N", "S", "E", None], _ROWS, p=[0.35, 0.3, 0.3, 0.05]),
        "status": _CHANCE.choice(["paid", "open", "cancelled"], _ROWS, p=[0.7, 0.2, 0.1]),
        "qty": _CHANCE.integers(1, 9, _ROWS),
        "amount": _CHANCE.integers(100, 90_000, _ROWS) / 100,
    }
)
CUSTOMERS = pd.DataFrame({"customer_id": range(1, 39), "segment": _CHANCE.choice(list("abc"), 38)})
NO_REGION, CANCELLED, ORPHANS = RAW.region.isna(), RAW.status == "cancelled", RAW.customer_id > 38


def audited(ws, rule="$Sum_RAW = $Sum_OUT", key="id", sensitive=(), inputs=None, **points):
    with ws.audit("own") as audit:
        audit.on_failure(raise_exception=False)
        audit.sensitive(*sensitive)
        for name, data in points.items():
            names = list(data.columns)
            sums = [wb.Sum(each) for each in ("amount", "net", "total") if each in names]
            own = key if key in names and name != "CUSTOMERS" else None
            audit.point(name, data, wb.Count(), *sums, key=own, inputs=(inputs or {}).get(name))
        audit.rule(rule)
    return audit.run


def moved(run):
    """The ids of each step's rows, by kind."""
    found = {}
    for cause in run.explain().causes:
        found.setdefault((cause.step, cause.kind), set()).update(run.rows(cause)["id"])
    return found


def inputs_of(run):
    return {each.name: each.inputs for each in run.objects if each.inputs}


def summed(rows, by):
    return rows.groupby(by, as_index=False).amount.sum()


def test_a_run_that_passes_shows_its_chain(ws):
    joined = RAW.merge(CUSTOMERS, how="left")
    run = audited(ws, RAW=RAW, CUSTOMERS=CUSTOMERS, JOINED=joined, OUT=joined.sort_values("qty"))
    assert (run.status, inputs_of(run)) == ("Passed", {"JOINED": ("RAW", "CUSTOMERS"), "OUT": ("JOINED",)})


def test_a_point_may_name_its_inputs(ws):
    kept = RAW.dropna()
    run = audited(ws, inputs={"COPY": [], "OUT": "raw"}, RAW=RAW, COPY=kept, OUT=kept)
    assert (inputs_of(run), list(moved(run))) == ({"OUT": ("RAW",)}, [("OUT", "lost")])
    with pytest.raises(wb.WorkbenchError, match="No object LATER"):
        audited(ws, inputs={"RAW": "LATER"}, RAW=RAW)


@pytest.mark.parametrize("key", ["id", None])
@pytest.mark.parametrize("lookup_key", ["customer_id", "id"])
def test_a_merge_names_what_its_lookup_lacks(ws, key, lookup_key):
    lookup = CUSTOMERS.rename(columns={"customer_id": lookup_key})
    joined = RAW.merge(lookup, left_on="customer_id", right_on=lookup_key)
    run = audited(ws, key=key, CUSTOMERS=lookup, RAW=RAW, JOINED=joined, OUT=summed(joined, "segment"))
    assert [cause.text for cause in run.explain().causes] == [
        f"The step from RAW to JOINED lost {ORPHANS.sum()} rows. "
        f"All {ORPHANS.sum()} have no match in CUSTOMERS: customer_id 39 and 40."
    ]


@pytest.mark.parametrize("key", ["id", None])
def test_branches_and_unions_are_no_chain(ws, key):
    north, rest = RAW[RAW.region == "N"], RAW[RAW.region.isin(["S", "E"])]
    run = audited(ws, key=key, RAW=RAW, NORTH=north, REST=rest, OUT=pd.concat([north, rest]))
    assert moved(run) == {("NORTH", "in none"): set(RAW.id[NO_REGION])}
    run = audited(
        ws, "$Count_A + $Count_B = $Count_OUT", key, A=RAW[:99], B=RAW[99:], ALL=RAW, OUT=RAW.dropna()
    )
    assert inputs_of(run) == {"ALL": ("A", "B"), "OUT": ("ALL",)}
    assert moved(run) == {("OUT", "lost"): set(RAW.id[NO_REGION])}


@pytest.mark.parametrize(
    ("summary", "left_out"),
    [
        (lambda: summed(RAW[~CANCELLED], "region"), NO_REGION | CANCELLED),
        (lambda: RAW.groupby("region").sum(numeric_only=True), NO_REGION),
        (lambda: RAW.groupby("region").agg(day=("day", "max"), total=("amount", "sum")), NO_REGION),
        (lambda: summed(RAW, ["customer_id", "day", "region"]), NO_REGION),
        (lambda: summed(RAW[~CANCELLED].assign(month=RAW.day.dt.to_period("M")), "month"), CANCELLED),
        (lambda: RAW[~CANCELLED].resample("ME", on="day").amount.sum().reset_index(), CANCELLED),
        (lambda: summed(RAW.dropna().assign(status=RAW.status.str.upper()), "status"), NO_REGION),
        (lambda: summed(RAW[~ORPHANS], "customer_id"), ORPHANS),
        (lambda: pl.from_pandas(RAW[~CANCELLED]).group_by("region").agg(pl.sum("amount")), CANCELLED),
    ],
)
def test_the_rows_that_a_summary_leaves_out(ws, summary, left_out):
    run = audited(ws, RAW=RAW, OUT=summary())
    assert moved(run) == {("OUT", "lost"): set(RAW.id[left_out])}
    assert "not traced" not in str(run.explain())


def test_a_summary_by_a_lookups_column_says_that_only_grand_totals_were_compared(ws):
    found = audited(ws, RAW=RAW, OUT=summed(RAW.merge(CUSTOMERS), "segment")).explain()
    assert "1 grand total" in found.causes[0].text
    assert "only grand totals were compared" in str(found)


def test_a_group_under_another_name_is_no_loss(ws):
    kept = RAW[RAW.qty > 1]
    run = audited(ws, RAW=RAW, KEPT=kept, OUT=summed(kept.fillna({"region": "?"}), "region"))
    assert list(moved(run)) == [("KEPT", "lost")]


def test_rows_that_were_only_thinned_out_are_no_summary(ws):
    run = audited(ws, RAW=RAW, OUT=RAW.drop_duplicates("customer_id")[["customer_id", "amount"]])
    (cause,) = run.explain().causes
    assert cause.text.endswith("All 360 have the same customer_id as a row that was kept.")


def test_a_key_that_was_given_out_anew_changes_no_amount(ws):
    run = audited(ws, RAW=RAW, OUT=RAW.dropna().reset_index(drop=True).assign(id=lambda rows: rows.index + 1))
    assert moved(run) == {("OUT", "lost"): set(RAW.id[NO_REGION])}


def test_a_sensitive_column_stays_masked_under_a_new_name(ws):
    renamed = RAW.rename(columns={"status": "state"})
    run = audited(ws, sensitive=["status"], RAW=RAW, RENAMED=renamed, OUT=renamed[~CANCELLED])
    assert "cancelled" not in str(run) + run.rows("1").to_csv()


_HARMLESS = [
    lambda rows: rows.sample(frac=1, random_state=0),
    lambda rows: rows.assign(status=rows.status.str.title()),
    lambda rows: rows.assign(week=rows.day.dt.isocalendar().week),
    lambda rows: rows.drop(columns="day").assign(day=rows.day.dt.normalize()),
    lambda rows: rows.assign(region=rows.region.str.lower()),
]
_FAULTS = [
    ("lost", lambda rows: rows.dropna(subset="region")),
    ("lost", lambda rows: rows[rows.amount > 40]),
    ("lost", lambda rows: rows.drop_duplicates(["customer_id", "qty"])),
    ("lost", lambda rows: rows.sample(frac=0.9, random_state=1)),
    ("doubled", lambda rows: pd.concat([rows, rows[rows.qty == 3]])),
    ("changed", lambda rows: rows.assign(amount=rows.amount.clip(upper=700))),
    ("changed", lambda rows: rows.assign(amount=rows.amount.where(rows.qty != 2, -rows.amount))),
]


@pytest.mark.parametrize("seed", range(14))
def test_a_planted_fault_is_found_at_its_step_with_its_rows(ws, seed):
    chance = random.Random(seed)
    (kind, fault), at = chance.choice(_FAULTS), chance.randrange(3)
    points, rows = {"RAW": RAW}, RAW
    for place in range(3):
        before, rows = rows, (fault if place == at else chance.choice(_HARMLESS))(rows)
        if place == at:
            old, new = (each.groupby("id").amount.sum() for each in (before, rows))
            ids = set(old.index[old != new.reindex(old.index)])
        points[f"P{place}"] = pl.from_pandas(rows) if chance.random() < 0.3 else rows
        if chance.random() < 0.3:
            points[f"ASIDE{place}"] = chance.choice([summed(rows, "status"), rows[rows.qty > 6], CUSTOMERS])
    last = chance.choice([rows, rows.groupby(["region", "qty"], dropna=False, as_index=False).amount.sum()])
    run = audited(ws, key=chance.choice(["id", None]), **points, OUT=last)
    assert moved(run) == {(f"P{at}", kind): ids}


def test_a_filter_that_also_rewrites_and_drops_columns_is_no_summary(ws):
    raw = pd.DataFrame({"id": range(40), "code": [f"c{n}" for n in range(40)], "team": list("abcd") * 10})
    out = raw.assign(team=raw.team + raw.code).drop(columns="code").head(9)
    assert moved(audited(ws, "$Count_RAW = $Count_OUT", key=None, RAW=raw, OUT=out)) == {
        ("OUT", "lost"): set(range(9, 40))
    }
