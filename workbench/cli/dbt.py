"""workbench dbt"""

from pathlib import Path

import click

from workbench.cli._options import (
    OUTPUT,
    json_option,
    open_workspace,
    print_json,
    protect_inputs,
    workspace_option,
)


@click.command("dbt")
@click.argument("manifest", metavar="MANIFEST.json", type=click.Path(path_type=Path))
@click.argument("warehouse")
@click.option("--select", "-s", multiple=True, help="Only these models, as dbt selects them.")
@click.option("--exclude", multiple=True, help="All but these.")
@click.option("--save", type=OUTPUT, help="Write a flow with a rule for each count and sum that holds.")
@click.option("--html", type=OUTPUT, help="Also write the report of the tests as one HTML file.")
@workspace_option
@json_option
def command(
    manifest: Path,
    warehouse: str,
    select: tuple[str, ...],
    exclude: tuple[str, ...],
    save: Path | None,
    html: Path | None,
    folder: Path,
    as_json: bool,
) -> None:
    """Audit the tables that dbt built in WAREHOUSE: a DuckDB file, a URL or a datastore's name.

    Exit 0: its tests pass. 1: one fails. 2: it could not run.
    """
    import msgspec

    from workbench.errors import WorkbenchError, counted
    from workbench.flows.flow import Flow
    from workbench.history.run_json import plain_run

    protect_inputs([manifest, warehouse], [save, html])
    if save and save.exists():
        raise click.BadParameter(f"{save} exists, and may hold rules of your own.", param_hint="--save")
    flow, ws = Flow.from_dbt(manifest, warehouse, select=select, exclude=exclude), open_workspace(folder)
    left_out = flow.dbt.left_out if flow.dbt else ()
    try:
        run = ws.run(flow)
    except WorkbenchError as error:
        if error.run is None or error.run.status == "Error":
            raise
        run = error.run
    with ws.preview(flow) as preview:
        survey = preview.survey()
        balances = survey.balances() if save else None
    if html:
        run.save_html(html)
    if save and balances is not None:
        balances.apply(flow).save(save)
    if as_json:
        print_json({"run": plain_run(run), "models": msgspec.to_builtins(survey.steps), "left_out": left_out})
    else:
        passed = sum(each.result == "Passed" for each in run.verdicts)
        warned = [
            f"Warning: {x.title} ({x.detail})" for x in run.verdicts if x.result != "Passed" and not x.fails
        ]
        tests = counted(len(run.verdicts), "test")
        sections = {
            f"{run.flow}, run {run.id}: {run.status}. {passed:,} of {tests} passed.": [
                *str(run.explanation or "").splitlines(),
                *warned,
            ],
            f"Rows lost or multiplied, in {counted(len(survey.steps), 'model')}:": str(survey).splitlines(),
            **({"Not audited:": list(left_out)} if left_out else {}),
            **({f"Saved {counted(len(balances), 'rule')} to {save}.": []} if balances is not None else {}),
        }
        click.echo("\n\n".join("\n  ".join([head, *lines]) for head, lines in sections.items()))
    raise SystemExit(int(run.raised))
