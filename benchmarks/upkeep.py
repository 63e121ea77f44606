"""The commands around the work: the demo, the course, and history, backup and purge of a used workspace."""

import workbench as wb
from benchmarks.harness import WORKBENCH, process


def run(bench):
    def command(what, *arguments):
        bench.report(what, process(WORKBENCH, *arguments, cwd=bench.scratch))

    command("workbench course start", "course", "start", "ana", "--student", "Ana")
    command("workbench course results", "course", "results", "ana")
    command("workbench demo", "demo", "--no-serve", "--workspace", "workspace")

    ws = wb.Workspace(bench.scratch / "workspace")
    failed = ws.history.latest("orders")
    for runs in (100, 1000) if bench.small else (1000, 10_000):
        for _ in range(runs - len(ws.history())):
            ws.site.records.save(ws.site.records.begin(failed, ""), with_results=True)
        command(f"workbench history, {runs:,} runs", "history", "--json")
        command(f"workbench backup, {runs:,} runs", "backup", f"backup-{runs}")
        command(f"workbench purge, {runs:,} runs", "purge", "--older-than", "0")
