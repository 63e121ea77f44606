"""The matcher: quality on labelled sets, and time beside Splink, which is configured for each set."""

import json
import subprocess
import sys

import pandas as pd

import workbench as wb
from benchmarks.harness import SHARED, WORKBENCH, cached, isolated, peer_python, process, self_timed, timed

SETS = [
    *["febrl3", "historical_50k", "fake_1000", "chicago_childcare", "customers", "senzing_truthset"],
    *["abt_buy", "dblp_acm"],
]
ONE_TO_ONE = ("abt_buy", "dblp_acm")
# As the rival's script does, this reads the file and imports the library before the clock starts.
SETUP = """
import pandas as pd
from workbench import match
path = {path!r}
frame = pd.read_parquet(path) if path.endswith("parquet") else pd.read_csv(path, dtype=str)
frame = frame.drop(columns="true_entity")
"""


def customers(rows):
    script = SHARED / "peers" / "make_customers.py"
    return cached(
        f"customers-{rows}.parquet",
        lambda path: subprocess.run([sys.executable, script, str(rows), path], check=True),
    )


def path_of(name):
    return customers(100_000) if name == "customers" else SHARED / "data" / "match" / name / "records.csv"


def read(path):
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    return pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])


def wrong_pairs(records):
    def pairs(*columns):
        sizes = records.groupby(["match_group_number", *columns]).size()
        return int((sizes * (sizes - 1) // 2).sum())

    return pairs() - pairs("true_entity")


def quality(name):
    options = {"source": "source", "unique_in_source": True} if name in ONE_TO_ONE else {}
    matches = wb.match(read(path_of(name)), id="record_id", truth="true_entity", progress=False, **options)
    found, records, doubtful = matches.quality().iloc[0], matches.records, matches.groups.query("score <= 95")
    wrong = wrong_pairs(records)
    reviewed = wrong_pairs(records[records["match_group_number"].isin(doubtful["match_group_number"])])
    print(
        f"{name:<18} precision {found.precision:.4f}  recall {found.recall:.4f}  F1 {found.f1:.4f}  "
        f"{len(doubtful) / len(matches.groups):5.1%} of groups to review, "
        f"with {reviewed:,} of {wrong:,} wrong pairs",
        flush=True,
    )


def run(bench):
    for name in SETS:
        quality(name)

    splink = peer_python("splink", "splink==5.0.0", "pandas", "pyarrow")
    inputs = {"febrl3": path_of("febrl3")}
    if not bench.small:
        inputs |= {"historical_50k": path_of("historical_50k"), "customers_1m": customers(1_000_000)}
    for name, path in inputs.items():
        ours = isolated(SETUP.format(path=str(path)), "match(frame, id='record_id').records")
        rival = self_timed(splink, SHARED / "peers" / "splink_match.py", name, path)
        best = json.loads(rival.output.splitlines()[-1])["f1_best_threshold"]
        bench.report(f"wb.match, {name}", ours, rival, "Splink", f"Splink's best F1 {best}")

    path = customers(100_000)
    bench.report(
        "wb.match, customers_100k",
        isolated(SETUP.format(path=str(path)), "match(frame, id='record_id').records"),
    )
    frame = read(path).drop(columns="true_entity")
    old = wb.match(frame[1000:], id="record_id", progress=False)
    ids = frame["record_id"].iloc[-2:].tolist()
    for what, work in {
        "100 rows": lambda: wb.match(frame[:100], id="record_id"),
        "1,000 new rows against 99,000": lambda: wb.match(frame[:1000], id="record_id", existing=old),
        "the evidence on one pair, as HTML": lambda: old.explain(*ids)._repr_html_(),
        "the evidence on all groups of 99,000 rows": old.evidence,
    }.items():
        bench.report(what, timed(work))
    for name in ("febrl3", "customers"):
        arguments = "--id", "record_id", "--kind", "true_entity=ignore", "--output", bench.scratch / "out.csv"
        bench.report(f"workbench match, {name}", process(WORKBENCH, "match", path_of(name), *arguments))
    if not bench.small:
        million = wb.match(customers(1_000_000), id="record_id", truth="true_entity", progress=False)
        print(f"customers_1m       F1 {million.quality()['f1'][0]:.4f}")
