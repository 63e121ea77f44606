"""The matcher's quality on labelled sets, with no set-up and after 300 answers taken from the labels."""

import workbench as wb
from benchmarks.matching import path_of, read

LINKED = {"source": "source", "unique_in_source": True}
SETS = [
    *((name, {}) for name in ("febrl3", "historical_50k", "fake_1000", "customers", "senzing_truthset")),
    *((name, {}) for name in ("foreigners_pl", "chicago_childcare", "affiliations", "patents", "cora")),
    *((name, options) for name in ("geo_settlements", "abt_buy", "dblp_acm") for options in ({}, LINKED)),
    ("walmart_amazon", LINKED),
]


def pairs(records, *columns):
    sizes = records.groupby(["match_group_number", *columns]).size()
    return int((sizes * (sizes - 1) // 2).sum())


def taught(matches, rounds=30):
    """The F1 after each round of ten answers."""
    entity = dict(matches.records[["record_id", "true_entity"]].to_numpy())
    for _ in range(rounds):
        asked = matches.questions(10)
        same = asked["left_id"].map(entity) == asked["right_id"].map(entity)
        answers = asked.assign(decision=same.map({True: "match", False: "unmatch"}))
        matches = matches.again(decisions=answers, progress=False)
        yield matches.quality()["f1"][0]


def run(bench):
    """With --small, no questions are answered."""
    for name, options in SETS:
        matches = wb.match(
            read(path_of(name)), id="record_id", truth="true_entity", progress=False, **options
        )
        found, sure = matches.quality().iloc[0], matches.groups.query("score > 95")["match_group_number"]
        unseen = matches.records[matches.records["match_group_number"].isin(sure)]
        curve = [] if bench.small else list(taught(matches))
        print(
            f"{name + ', linked' * bool(options):<24} precision {found.precision:.3f}  "
            f"recall {found.recall:.3f}  F1 {found.f1:.3f}  "
            f"{1 - len(sure) / len(matches.groups):4.0%} to review  "
            f"{pairs(unseen) - pairs(unseen, 'true_entity'):,} of {pairs(unseen):,} unseen pairs wrong",
            f" with 300 answers {curve[-1]:.3f}, at least {min(curve):.3f} on the way" if curve else "",
            flush=True,
        )
