"""Opens, extends and closes incidents, in the transaction that records a run's end."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from workbench.audit.verdicts import Verdict
from workbench.history.days import most_alike
from workbench.history.incidents import outbox
from workbench.history.run import ActionReport, Alert, Run
from workbench.store.plain_sql import PlainSql, storable, stored_time
from workbench.store.run_days import as_day

Kind = Literal["failed", "broken", "overdue"]
UNRESOLVED = "state <> 'resolved'"
ANEW = "failed anew"
_MOST_NAMED, _MOST_LOADS_NAMED = 3, 10


class Failure(msgspec.Struct, frozen=True):
    """What failed in one load, and has not passed since."""

    subjects: tuple[str, ...]
    """The titles of rules, or the gist of an error."""
    variables: dict[str, str]
    at: datetime
    first_forms: dict[str, str] = msgspec.field(default_factory=dict)
    """By title, each rule's text with the names that its labels began with, which no rename changes."""

    def is_repeated_by(self, run: Run) -> bool:
        """A replay of an earlier time, or a run for another day's variables, is another load."""
        return _load(self.variables) <= _load(run.variables) and run.started_at >= self.at

    def retitled(self, first_forms: Mapping[str, str]) -> "Failure":
        """With the titles that its rules have in a later run."""
        titles = {form: title for title, form in first_forms.items()}
        now = {
            old: old if old in first_forms else titles.get(self.first_forms.get(old, ""), old)
            for old in self.subjects
        }
        forms = {new: first_forms.get(new) or self.first_forms.get(old, "") for old, new in now.items()}
        return replace(self, subjects=tuple(forms), first_forms=forms)


def _load(variables: Mapping[str, str]) -> set[tuple[str, str]]:
    """The same however a name or a day is spelt."""
    return {(name.casefold(), as_day(text) or text) for name, text in variables.items()}


def _first_forms(run: Run) -> dict[str, str]:
    first = {
        name.casefold(): run.former_labels.get(each.names[-1], each.names[-1:])[0]
        for each in run.measurements
        for name in each.names
    }
    return {
        each.title: re.sub(r"\$\w+", lambda label: first.get(label[0].casefold(), label[0]), each.rule)
        for each in run.verdicts
    }


def track(sql: PlainSql, run: Run) -> Run:
    """The run, with its incident and with a report for each alert that is held back."""
    _clear_what_passed(sql, run)
    kind: Kind
    if run.status == "Error":
        kind, subjects, summary = "broken", [_gist(run)], run.plain_error
    elif run.failures:
        subjects = list(dict.fromkeys(verdict.title for verdict in run.failures))
        kind, summary = "failed", _named(subjects)
    else:
        return run
    failure = Failure(tuple(subjects), run.lasting_variables, run.started_at)
    if kind == "failed":
        failure = failure.retitled(_first_forms(run))
    began = _began_to_fail(sql, run)
    number, alerted = report(sql, run.flow, kind, failure, summary, run.alerts, run.id, began)
    why = f"Incident {number} is acknowledged, and nothing new failed."
    held = () if alerted else (ActionReport(alert.title, "held back", why) for alert in run.alerts)
    return replace(run, incident=number, actions=(*run.actions, *held))


def _began_to_fail(sql: PlainSql, run: Run) -> bool:
    """Whether it broke, or failed a rule or a group, where the most alike of the earlier runs did not.

    The names of groups are row values, so they are read from that run, and never copied to the incident.
    """
    if not (earlier := most_alike(sql, run)):
        return True
    if run.status == "Error":
        return earlier.status != "Error"
    old_forms, forms = _first_forms(earlier), _first_forms(run)

    titles = Counter(each.title for each in run.verdicts)

    def is_same(old: Verdict, now: Verdict) -> bool:
        if titles[now.title] > 1:
            return old.rule == now.rule
        return old.title == now.title or old_forms[old.title] == forms[now.title]

    def failed_before(now: Verdict) -> bool:
        return any(is_same(old, now) and now.failed_names <= old.failed_names for old in earlier.failures)

    return not all(map(failed_before, run.failures))


def report(
    sql: PlainSql,
    flow: str,
    kind: Kind,
    failure: Failure,
    summary: str,
    alerts: Sequence[Alert],
    run_id: int | None = None,
    began: bool = False,
) -> tuple[int, bool]:
    """Opens or joins the flow's incident of that kind. Gives its number, and whether it alerts."""
    values = {"flow": flow, "kind": kind, "run": run_id, "now": stored_time(datetime.now(UTC))}
    while not (found := _unresolved(sql, flow, kind)):
        sql.rows(
            "insert into incidents (flow, kind, state, first_run, times, opened_at, summary, failures) "
            "values (:flow, :kind, 'open', :run, 0, :now, '', '[]') on conflict do nothing",
            **values,
        )
    [(number, _, state, earlier)] = found
    known = {subject for each in earlier for subject in each.subjects}
    if new := began or not known.issuperset(failure.subjects):
        state = "open"
    for same in [each for each in earlier if _load(each.variables) == _load(failure.variables)]:
        earlier.remove(same)
        subjects = tuple(dict.fromkeys([*same.subjects, *failure.subjects]))
        forms = same.first_forms | failure.first_forms
        failure = Failure(subjects, failure.variables, max(same.at, failure.at), forms)
    sql.rows(
        "update incidents set state = :state, last_run = :run, times = times + 1, summary = :summary, "
        "failures = :failures where id = :id",
        id=number,
        state=state,
        run=run_id,
        summary=storable(summary),
        failures=_json([*earlier, failure]),
    )
    again = "opened" if not known else ANEW if new else "happened again"
    log(sql, number, again, summary, run_id=run_id)
    if state == "open":
        outbox.add(sql, number, run_id, alerts)
    return number, state == "open"


def close(sql: PlainSql, flow: str, kind: Kind, note: str, run_id: int | None = None) -> None:
    for number, *_ in _unresolved(sql, flow, kind):
        sql.rows("update incidents set state = 'resolved' where id = :id", id=number)
        log(sql, number, "closed", note, run_id=run_id)


def log(
    sql: PlainSql, incident: int, action: str, note: str, by: str | None = None, run_id: int | None = None
) -> None:
    entry = {"incident_id": incident, "user_name": by, "action": action, "run_id": run_id}
    sql.insert("incident_log", [entry | {"made_at": stored_time(datetime.now(UTC)), "note": storable(note)}])


def _clear_what_passed(sql: PlainSql, run: Run) -> None:
    if run.status == "Error" or not run.audited:
        return
    # Two rules may share a title.
    passed = {each.title for each in run.verdicts} - {
        each.title for each in run.verdicts if each.result not in ("Passed", "Warning")
    }
    for number, kind, _, stored in _unresolved(sql, run.flow, "failed", "broken"):
        failures, left = stored, []
        if kind == "failed":
            first_forms = _first_forms(run)
            failures = [each.retitled(first_forms) for each in stored]
        for each in failures:
            if not each.is_repeated_by(run):
                left.append(each)
            elif kind == "failed" and (subjects := tuple(s for s in each.subjects if s not in passed)):
                left.append(replace(each, subjects=subjects))
        if left != stored:
            sql.rows("update incidents set failures = :left where id = :id", id=number, left=_json(left))
        if not left:
            note = "What failed has passed." if kind == "failed" else "The load ran to its end."
            close(sql, run.flow, kind, note, run.id)
        elif left != failures:
            log(sql, number, "partly mended", still_to_pass(left, kind), run_id=run.id)


def still_to_pass(failures: Sequence[Failure], kind: Kind) -> str:
    """What must be run again for an incident to close."""
    loads = []
    for each in failures:
        given = ", ".join(f"{name[len('$G_') :]}={text}" for name, text in each.variables.items())
        what = _named(each.subjects) if kind == "failed" else "the load"
        loads.append(f"{what} for {given}" if given else what)
    return f"Still to pass: {_named(loads, _MOST_LOADS_NAMED)}."


def _unresolved(sql: PlainSql, flow: str, *kinds: Kind) -> list[tuple[int, Kind, str, list[Failure]]]:
    query = f"select id, kind, state, failures from incidents where flow = :flow and {UNRESOLVED} order by id"
    return [
        (number, kind, state, msgspec.json.decode(failures, type=list[Failure]))
        for number, kind, state, failures in sql.rows(f"{query} {sql.for_update}", flow=flow)
        if kind in kinds
    ]


def _gist(run: Run) -> str:
    """The same for each night's missing file, and for a bad value on another line."""
    text = run.plain_error
    for value in filter(None, run.variables.values()):
        text = text.replace(value, "0")
    return re.sub(r"\d[\d,.]*", "0", text)


def _named(titles: Sequence[str], most: int = _MOST_NAMED) -> str:
    more = len(titles) - most
    return "; ".join(titles[:most]) + (f"; and {more:,} more" if more > 0 else "")


def _json(failures: Sequence[Failure]) -> str:
    return msgspec.json.encode(failures).decode()
