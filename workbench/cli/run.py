"""workbench run"""

from pathlib import Path

import click

from workbench.cli._options import (
    FILE,
    OUTPUT,
    as_pairs,
    json_option,
    open_workspace,
    print_json,
    protect_inputs,
    workspace_option,
)


@click.command("run")
@click.argument("flow_file", metavar="FLOW.yaml", type=FILE)
@workspace_option
@click.option(
    "--var", "variables", metavar="NAME=VALUE", multiple=True, callback=as_pairs, help="Set a $G_ variable."
)
@click.option("--trace", is_flag=True, help="Log each label and verdict.")
@click.option("--audit/--no-audit", default=True, help="Turn auditing off for this run.")
@click.option("--explain/--no-explain", default=True, help="Skip the search for a failure's cause.")
@click.option("--append-again", is_flag=True, help="Append even if a broken run may have done so.")
@json_option
@click.option("--junit", type=OUTPUT, help="Also write the verdicts as JUnit XML.")
@click.option("--html", type=OUTPUT, help="Also write the report as one HTML file.")
def command(
    flow_file: Path,
    folder: Path,
    variables: dict[str, str],
    as_json: bool,
    junit: Path | None,
    html: Path | None,
    **switches: bool,
) -> None:
    """Run a flow. Exit 0: done. 1: the audit raised. 2: it could not run."""
    from workbench.errors import WorkbenchError
    from workbench.flows.flow import Flow
    from workbench.history.run_json import plain_run

    protect_inputs([flow_file], [junit, html])
    flow = Flow.load(flow_file)
    try:
        run = open_workspace(folder).run(flow, variables=variables, **switches)  # type: ignore[arg-type]
    except WorkbenchError as error:
        if error.run is None:
            raise
        run = error.run
    if as_json:
        print_json(plain_run(run))
    else:
        click.echo(run, err=run.status == "Error")
    if junit:
        from workbench.reports.junit import as_junit

        junit.write_text(as_junit(run.without_rows()), encoding="utf-8")
    if html:
        run.save_html(html)
    raise SystemExit(2 if run.status == "Error" else int(run.raised))
