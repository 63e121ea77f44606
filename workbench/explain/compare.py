"""wb.diff: finds the rows that differ between any two inputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace

from workbench.calls import public
from workbench.connectors.contract import Reading, Workspace, outside_a_run
from workbench.connectors.files.excel.sheets import sheets_of
from workbench.connectors.inputs import as_source
from workbench.engine.session import Session
from workbench.errors import WorkbenchError, counted, without_quoted
from workbench.explain.causes.changed_keys import paired_by_better_key
from workbench.explain.causes.repeated_keys import keyed_findings
from workbench.explain.causes.search import findings
from workbench.explain.causes.step_facts import StepFacts
from workbench.explain.diff.column_pairs import BOTH
from workbench.explain.diff.options import ComparedColumns, Options, Tolerance
from workbench.explain.diff.remote.ranges import Narrowed
from workbench.explain.diff.remote.readings import fetched_sides
from workbench.explain.diff.row_pairs import RowPairs
from workbench.explain.diff.sides import Side, Sides
from workbench.explain.diff.words import listed
from workbench.explain.diff_result import Diff
from workbench.flows.validate import Names, as_names
from workbench.progress import Progress


@public
def diff(
    source: object,
    target: object,
    key: Names | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    ignore: Names | None = None,
    tolerance: Tolerance = None,
    sensitive: Names | None = None,
    workspace: Workspace | None = None,
) -> Diff:
    """Compare two paths, Files, Tables or frames: by `key`, or as whole rows.

    `columns` gives the target's names by the source's. `workspace` brings the names of datastores.
    """
    options = Options(as_names(key), columns or {}, as_names(ignore), tolerance, as_names(sensitive))
    inputs = as_source(source), as_source(target)
    try:
        with Progress() as progress, ExitStack() as on_error, ExitStack() as opened:
            progress.say("Comparing")
            context = outside_a_run(workspace)
            session = on_error.enter_context(context.session)
            old, new = (opened.enter_context(closing(each.open(context))) for each in inputs)
            refuse_unread_sheets(old, new)
            found = compared(old, new, (inputs[0].describe(), inputs[1].describe()), options, session.close)
            on_error.pop_all()
    except WorkbenchError as error:
        if options.sensitive:
            raise WorkbenchError(without_quoted(str(error))) from None
        raise
    return found


def refuse_unread_sheets(old: Reading, new: Reading) -> None:
    """Two workbooks are not equal just because their first sheets are."""
    for path in (*old.workbooks, *new.workbooks) if old.workbooks and new.workbooks else ():
        if len(sheets := sheets_of(path)) > 1:
            raise WorkbenchError(
                f"{path.name} has the sheets {listed(sheets)}. Compare them all with wb.diff_all (--all), "
                "or name one with wb.File(path, sheet=…) (--source-table in a diff)."
            )


def compared(
    old: Reading, new: Reading, names: tuple[str, str], options: Options, on_close: Callable[[], None]
) -> Diff:
    here = fetched_sides(old, new, options)
    choice = ComparedColumns(options, here.old.columns, here.new.columns)
    pairing = RowPairs(_sides(old.context.session, here, choice), with_repeats=bool(choice.key))
    facts = StepFacts(names[1], "", "the source", "the target", secrets=choice.secrets)
    facts = replace(facts, sees_all=not here.unseen, keeps_rows=False)
    better = pairing if here.totals else paired_by_better_key(pairing)
    is_as_counted = choice.key and better is pairing and not here.totals
    found = keyed_findings(pairing, facts) if is_as_counted else findings(better, facts)
    causes = tuple(each.cause for each in found)
    notes = [*here.notes, *_column_notes(choice, options), *_key_notes(pairing, better, choice)]
    set_aside = 0
    for name, reading in (("source", old), ("target", new)):
        reading.verify()
        account = reading.account()
        if account.left_out:
            notes.append(f"Left out of the {name}, and not compared: {'; '.join(account.left_out)}.")
        if rejected := account.rejected:
            notes.append(f"The {name} has {counted(rejected, 'error row')}, set aside and not compared.")
            set_aside += rejected
    return Diff(pairing, choice, names, here, causes, tuple(notes), set_aside, on_close)


def _sides(session: Session, here: Narrowed, choice: ComparedColumns) -> Sides:
    old, new = (
        Side(
            scan.relation,
            [pair[which] for pair in choice.compared],
            (0 if here.totals else here.counts.get(which)) or session.count(scan.relation),
            here.suspects.get(which, ""),
            here.totals,
        )
        for which, scan in zip(BOTH, (here.old, here.new), strict=True)
    )
    return Sides(old, new, session, choice.compared, choice.key or choice.compared, choice.compared)


def _column_notes(choice: ComparedColumns, options: Options) -> list[str]:
    doubts = [
        column.doubt
        for pair in choice.compared
        if not choice.secrets.hides(pair.name)
        if options.tolerance or len(pair.kinds) > 1
        for column in (pair.old, pair.new)
        if column.doubt
    ]
    doubts += [
        f"{pair.name} is {pair.old.type} in the source and {pair.new.type} in the target. "
        "Bytes equal only bytes, so convert one side."
        for pair in choice.compared
        if pair.has_bytes_on_one_side
    ]
    doubts += [
        f"{pair.name} is in {ours.currency} in the {side}. The other side names no currency, so only the "
        "numbers are compared."
        for pair in choice.compared
        for side, ours, theirs in (("source", pair.old, pair.new), ("target", pair.new, pair.old))
        if ours.currency and not theirs.currency
    ]
    return doubts + [
        f"Not compared, since only the {side} has {'it' if len(names) == 1 else 'them'}: {listed(names)}."
        for side, names in (("source", choice.only_in_source), ("target", choice.only_in_target))
        if names
    ]


def _key_notes(pairing: RowPairs, better: RowPairs, choice: ComparedColumns) -> list[str]:
    if better is pairing:
        return []
    paired = counted(pairing.counts["lost"] - better.counts["lost"], "missing row")
    key, rest = (
        [pair.name for pair in column_pairs] for column_pairs in (better.sides.key, better.sides.values)
    )
    names = listed(key) if len(key) <= len(rest) else f"every column but {listed(rest)}"
    advice = "" if choice.key else " Give a key to have them counted so."
    return [
        f"{paired} can be found among the extra rows by {names}. The causes take them as changed.{advice}"
    ]
