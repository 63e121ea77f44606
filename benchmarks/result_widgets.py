"""Reports, and clicks in the run explorer, the history and the diff viewer, timed in a real browser."""

from datetime import timedelta

import duckdb
from msgspec.structs import replace

import workbench as wb
from benchmarks.answers import report_answers
from benchmarks.harness import ROOT, WORKBENCH, isolated, lineitem, process, timed
from tests.browser.chromium import running_chromium, watched_page
from tests.browser.lab import running_lab
from tests.reports.runs import faulty_flow, recorded
from workbench.audit.exact import Exact
from workbench.audit.points import Figure
from workbench.reports.email import as_email


def run(bench):
    ws = wb.Workspace(bench.scratch / "workspace")
    runs = 300 if bench.small else 10_000
    small = recorded(ws, faulty_flow(bench.scratch))
    source, target = _inputs(bench)
    wide = recorded(ws, _wide_flow(bench.scratch))
    _fill_history(ws, wide, runs)
    _reports(bench, ws, small, wide)

    with running_lab() as lab, running_chromium() as browser, lab.notebook(watched_page(browser)) as notebook:

        def clicks(title, code, controls):
            output = notebook.run(code)
            output.locator(".wb-body > *").wait_for()
            for slot in output.locator("[data-chart]").all():
                slot.locator("svg").wait_for()
            for what, selectors in controls.items():
                report_answers(bench, f"{title}: {what}", output, selectors * (6 // len(selectors)))

        notebook.run(f"import widgets, workbench as wb; ws = wb.Workspace({str(ws.path)!r})")
        tabs = [f"[role=tab][data-value={name}]" for name in ("rules", "labels", "causes")]
        pages = [f"[aria-label='{way} page']" for way in ("Next", "Previous")]
        clicks(
            "explorer, 30 objects, 200 columns",
            f"widgets.RunExplorer(ws.history.run({wide.id}))",
            {"page": pages, "tab": tabs, "step": ["[data-object=S3]", "[data-object=S9]"]},
        )
        clicks(
            f"history, {runs:,} runs",
            "widgets.History(ws, 'nightly')",
            {
                "older": ["[data-action=skip]"],
                "label": ["[data-action=label]"],
                "open a run": [f".wb-runs td:nth-child({at}) button" for at in (5, 2, 12)],
            },
        )
        kinds = [f"[data-action=kind][data-value={kind}]" for kind in ("missing", "changed")]
        controls = {
            "page": pages,
            "kind": kinds,
            "column": ["[data-action=column]"],
            "row": ["tr[data-action]"],
        }
        key = ["l_orderkey", "l_linenumber"]
        viewer = "widgets.DiffViewer(wb.diff({!r}, {!r}, key={!r}))".format
        clicks("diff viewer, lineitem, a tenth changed", viewer(str(source), str(target), key), controls)
        paths = [str(bench.scratch / f"wide{end}.parquet") for end in ("", "-changed")]
        clicks("diff viewer, 200 columns, all changed", viewer(*paths, ["id"]), controls)


def _reports(bench, ws, small, wide):
    for name, each in (("5 objects", small), ("30 objects, 200 columns", wide)):
        bench.report(f"report with a waterfall, {name}", timed(each._repr_html_))
        bench.report(f"email, {name}", timed(lambda each=each: as_email(each)))
    opening = f"import workbench as wb; ws = wb.Workspace({str(ws.path)!r}); run = ws.history.run({small.id})"
    bench.report("first report in a process", isolated(opening, "run._repr_html_()"))
    bench.report("first history in a process", isolated(opening, "import widgets; widgets.History(ws)"))
    faulty_flow(bench.scratch).save(flow := bench.scratch / "sales.yaml")
    command = (WORKBENCH, "run", flow, "--workspace", ws.path)
    files = ("--html", bench.scratch / "run.html", "--junit", bench.scratch / "run.xml")
    with_files, plain = (process(*command, *extra, exits=(1,), cwd=ROOT) for extra in (files, ()))
    bench.report("workbench run --html --junit", with_files, plain, name="workbench run")


def _inputs(bench):
    source, target = lineitem(scale=0.01 if bench.small else 1), bench.scratch / "changed.parquet"
    duckdb.sql(f"""
        copy (
            select * replace (
                if(l_orderkey % 20 = 1, upper(l_comment), l_comment) as l_comment,
                if(l_orderkey % 20 = 2, l_tax + 0.01, l_tax) as l_tax)
            from '{source}' where l_orderkey % 1000 <> 3
        ) to '{target}'""")
    return source, target


def _wide_flow(folder):
    for name, word in (("wide", "value"), ("wide-changed", "valve")):
        columns = ", ".join(f"'{word} ' || (id * {n}) as c{n}" for n in range(198))
        rows = f"select id, (id / 4)::decimal(12, 2) as amount, {columns} from range(2000) as ids(id)"
        duckdb.sql(f"copy ({rows} where {word == 'value'} or id % 50 > 0) to '{folder / name}.parquet'")
    flow = wb.Flow("wide").source("S0", folder / "wide.parquet")
    for step in range(1, 30):
        lossy = f"where id % 20 <> {step}" * (step in (3, 9))
        flow = flow.sql(f"S{step}", f"select * from S{step - 1} {lossy}")
    flow = flow.audit([f"S{step}" for step in range(0, 30, 2)], wb.Count(), wb.Sum("amount"), key="id")
    for step in range(2, 30, 2):
        flow = flow.rule(f"$Count_S{step - 2} = $Count_S{step}")
    return flow.rule("$Sum_S0 = $Sum_S28")


def _fill_history(ws, model, runs):
    """Daily copies of a real run. One in ten keeps its failures, and the last hundreds keep their rows."""
    passed = tuple(each for each in model.verdicts if not each.fails)
    for day in range(runs):
        figure = Figure(Exact.of(2000 + day % 7 * 100 + day % 11))
        labels = tuple(replace(each, total=figure) for each in model.measurements)
        began = model.started_at - timedelta(runs - day)
        copy = replace(model, flow="nightly", started_at=began, finished_at=began, measurements=labels)
        if day % 10:
            copy = replace(copy, status="Passed", verdicts=passed, explanation=None)
        elif day < runs - 300:
            copy = copy.without_rows()
        ws.site.records.save(ws.site.records.begin(copy, "copy"), with_results=True)
