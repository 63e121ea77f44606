"""Clicks, keystrokes and drags in the Audit designer and the Match tuner, timed in a real browser."""

import time

import duckdb

import workbench as wb
from benchmarks.answers import report_answers
from benchmarks.harness import Cost, isolated, lineitem, timed
from tests.browser.chromium import running_chromium, watched_page
from tests.browser.lab import running_lab
from workbench.bundle import bundled


def run(bench):
    scale = 0.01 if bench.small else 1
    rows = "60,000" if bench.small else "6 million"
    flows = {
        "6 rows": (_chain(bundled("sample_data") / "sales.csv", 3, ["amount"]), "customer"),
        f"{rows} rows of Parquet": (_chain(lineitem(scale=scale), 3, ["l_tax"]), "l_comment"),
        f"{rows} rows of CSV": (_chain(lineitem("csv", scale), 3, ["l_tax"]), "l_comment"),
        "200 columns, 30 objects": (_chain(_wide(bench.scratch), 30, ["c1", "c2", "c3"]), "c4"),
    }
    opening = f"import workbench as wb; ws = wb.Workspace({str(bench.scratch / 'workspace')!r})"
    bench.report(
        "first designer in a process", isolated(opening, "import widgets; widgets.AuditDesigner(ws)")
    )
    warmed = f"{opening}; import widgets; widgets.AuditDesigner(ws).close()"
    bench.report(f"first rows of {rows} rows of CSV", isolated(warmed, _first_rows(lineitem("csv", scale))))
    bench.report("to_python, 30 objects", timed(flows["200 columns, 30 objects"][0].to_python))

    with running_lab() as lab, running_chromium() as browser, lab.notebook(watched_page(browser)) as notebook:
        notebook.run(f"{opening}; import widgets")
        for title, (flow, column) in flows.items():
            flow.save(notebook.folder / "flow.yaml")
            _designer(bench, notebook, f"designer, {title}", column)
        for size in (500,) if bench.small else (500, 100_000):
            _people(size, notebook.folder / "people.parquet")
            _tuner(bench, notebook, f"tuner, {size:,} records")


def _first_rows(path):
    return (
        f"import time; designer = widgets.AuditDesigner(ws, wb.Flow('long').source('S', {str(path)!r}))\n"
        "while 'ds-rows' not in designer.html: time.sleep(0.01)"
    )


def _designer(bench, notebook, title, column):
    """The tabs are first gone through while the data is still being read."""
    started = time.perf_counter()
    output = notebook.run("designer = widgets.AuditDesigner(ws, 'flow.yaml'); designer")

    def answers(what, steps):
        report_answers(bench, f"{title}: {what}", output, steps)

    answers("tabs", [_tab(name) for name in ("labels", "failure", "code", "data") * 2])
    notebook.run("designer.wait()")
    bench.report(f"{title}: whole preview", Cost(time.perf_counter() - started))
    output.scroll_into_view_if_needed()
    answers("object", ["[data-object=S1]", "[data-object=S2]", "[data-object=S0]"] * 2)
    output.locator(_tab("labels")).click()
    output.locator(".ds-ticks").wait_for()
    ticks = [f"[aria-label='{function} of {column}']" for function in ("Checksum", "Min", "CountNull")]
    if (finder := output.get_by_label("Find a column")).is_visible():
        finder.fill(column)
    answers("tick", ticks)
    answers("undo", ["[data-action=undo]"] * 3)
    output.locator(_tab("rules")).click()
    rule = "$Count_S0 = $Count_S2 + 10"
    answers("keystroke", [("[data-typing=type_rule]", rule[:end]) for end in range(1, len(rule) + 1)])
    notebook.run("designer.close()")


def _tuner(bench, notebook, title):
    notebook.run("matches = wb.match('people.parquet', id='record_id', progress=False)")
    output = notebook.run("widgets.MatchTuner(matches, ws)")
    drags = [("[data-end=low]", str(score)) for score in range(81, 95)]
    report_answers(bench, f"{title}: drag", output, drags)
    report_answers(bench, f"{title}: evidence", output, ["[data-action=why]", _tab("examples")] * 3)
    report_answers(bench, f"{title}: tabs", output, [_tab(name) for name in ("columns", "send", "code") * 2])


def _tab(name):
    return f"[role=tab][data-value={name}]"


def _chain(path, objects, summed):
    names = [f"S{step}" for step in range(objects)]
    flow = wb.Flow("chain").source("S0", path)
    for step in range(1, objects):
        flow = flow.sql(f"S{step}", f"select * from S{step - 1} where {summed[0]} >= 0")
    flow = flow.audit(names, wb.Count(), *map(wb.Sum, summed))
    for step in range(1, objects):
        flow = flow.rule(f"$Count_S{step - 1} = $Count_S{step}")
    return flow


def _wide(folder):
    columns = ", ".join(f"(id * {n} % 1000)::decimal(12, 2) as c{n}" for n in range(1, 200))
    duckdb.sql(f"copy (select id, {columns} from range(10000) as ids(id)) to '{folder}/wide.parquet'")
    return folder / "wide.parquet"


def _people(size, path):
    """Copies of the sample customers, each copy with names and addresses of its own."""
    duckdb.sql(f"""
        copy (
            select record_id || '-' || n as record_id, first_name,
                translate(md5(lower(last_name) || n)[:8], '0123456789', 'gilmnoprst') as last_name,
                birth_date::date + n::int * 37 as birth_date, n || email as email, n || street as street, city
            from '{bundled("sample_data") / "customers.csv"}', range({size // 500}) as copies(n)
            order by n limit {size}
        ) to '{path}'""")
