"""Takes the actions of a run that failed or broke: alerts first, then scripts. None can stop the next."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from workbench.errors import WorkbenchError
from workbench.flows.actions import Action, Event, PartlySent, from_entry
from workbench.flows.flow import Flow
from workbench.history.incidents import outbox, tracker
from workbench.history.run import ActionReport, Alert, Run
from workbench.runner.alerts.events import RunEvent, event_of
from workbench.runner.site import Site
from workbench.runner.variables import Variables
from workbench.settings import Settings

_TRIED_FOR = timedelta(days=7)
_SECONDS_TO_COMPOSE = 60

log = logging.getLogger("workbench")


def due_actions(flow: Flow, run: Run | None = None) -> list[Action]:
    """The flow's own, and those of each rule that is not known to hold."""
    flat = flow.flattened
    verdicts = run.verdicts if run else ()
    failed = [rule for at, rule in enumerate(flat.every_rule) if not verdicts or verdicts[at].fails]
    return list(dict.fromkeys([*flat.actions, *(action for rule in failed for action in rule.actions)]))


def as_alerts(actions: Sequence[Action], variables: Variables) -> tuple[Alert, ...]:
    """In the form in which they are kept, so that another process can send them."""
    return tuple(_kept(_filled(action, variables), str(action)) for action in actions if action.is_alert)


def _filled(action: Action, variables: Variables) -> Action:
    # An alert that lacks a value says so when it is sent.
    with suppress(WorkbenchError):
        return action.with_values(variables.__getitem__)
    return action


def why_unready(action: Action, settings: Settings, folder: Path) -> str:
    try:
        action.require_ready(settings, folder)
    except WorkbenchError as error:
        return str(error)
    return ""


def unready(flow: Flow, run: Run, variables: Variables, settings: Settings) -> Iterator[ActionReport]:
    """The actions that this run has no need of, and that would fail on the night when one has."""
    taken = due_actions(flow, run) if run.failures else []
    for action in (each for each in due_actions(flow) if each not in taken):
        if why := why_unready(_filled(action, variables), settings, flow.folder):
            log.warning("%s is not ready. %s", action, why)
            yield ActionReport(str(action), "not ready", why)


def take_actions(flow: Flow, run: Run, site: Site) -> Iterator[ActionReport]:
    event = RunEvent(run, site.settings, flow.folder)
    if run.incident:
        with _recording("The alerts"):
            yield from (report for _, report in send_pending(site, run.id))
    else:
        # The store is what broke, so there is no outbox.
        yield from (_attempt(alert.title, from_entry(alert.entry), event)[0] for alert in run.alerts)
    for action in due_actions(flow, run):
        if not action.is_alert:
            report, _ = _attempt(str(action), action, event)
            with _recording(report.action):
                site.records.add_action(run.id, report)
            yield report


def send_pending(site: Site, run_id: int | None = None) -> Iterator[tuple[outbox.Pending, ActionReport]]:
    """Of one run, or all. A destination that does not answer is waited for only once.

    Only the watch gives up an address that does not exist, so that its exit code tells someone of it.
    """
    store, silent = site.records.store, set()
    with store.plain_sql() as sql:
        pending = outbox.pending(sql, run_id)
    for waiting in pending:
        if waiting.alert.title in silent:
            continue
        with store.plain_sql(write=True) as sql:
            alert = outbox.claim(sql, waiting, site.settings.action_timeout_seconds + _SECONDS_TO_COMPOSE)
        if alert is None:
            continue
        report, partly = _attempt(alert.title, from_entry(alert.entry), event_of(site, waiting))
        if report.result == "timed out":
            silent.add(alert.title)
        with _recording(report.action):
            _settle(site, waiting._replace(alert=alert), report, partly, is_watch=run_id is None)
        yield waiting, report


def _settle(
    site: Site, waiting: outbox.Pending, report: ActionReport, partly: PartlySent | None, is_watch: bool
) -> None:
    rest: Alert | None = _kept(partly.rest, report.action) if partly else waiting.alert
    given_up = ""
    if report.result == "done":
        rest = None
    elif datetime.now(UTC) - waiting.made_at > _TRIED_FOR:
        rest, given_up = None, "alert given up"
    elif is_watch and partly and (again := partly.worth_retrying) != partly.rest:
        # Under its own title, its success cannot replace the report of those who never got it.
        rest, given_up = _kept(again, str(again)) if again else None, "address given up"
    with site.records.store.plain_sql(write=True) as sql:
        if rest:
            outbox.put_back(sql, waiting, rest, report.detail)
        else:
            outbox.remove(sql, waiting)
        if given_up:
            tracker.log(sql, waiting.incident, given_up, f"{report.action}. {report.detail}")
    if waiting.run_id:
        site.records.add_action(waiting.run_id, report, replacing=True)


def _attempt(title: str, action: Action, event: Event) -> tuple[ActionReport, PartlySent | None]:
    partly = None
    try:
        action.take(event)
    except TimeoutError:
        report = ActionReport(
            title, "timed out", f"No end after {event.settings.action_timeout_seconds:g} s."
        )
    except Exception as error:
        named = "" if isinstance(error, WorkbenchError) else f"{type(error).__name__}: "
        report = ActionReport(title, "failed", f"{named}{error}")
        partly = error if isinstance(error, PartlySent) else None
    else:
        return ActionReport(title, "done"), None
    log.warning("%s %s. %s", report.action, report.result, report.detail)
    return report, partly


def _kept(action: Action, title: str) -> Alert:
    return Alert(title, msgspec.to_builtins(dict([action.entry])))


@contextmanager
def _recording(what: str) -> Iterator[None]:
    try:
        yield
    except WorkbenchError as error:
        log.warning("%s could not be recorded. %s", what, error)
