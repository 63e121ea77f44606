"""Emails about new, returned and overdue work. They hold no record's data, and never stop the work."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import timedelta

import sqlalchemy as sa

from workbench.errors import WorkbenchError, counted
from workbench.review.model.group import Group
from workbench.review.model.job_run import Run
from workbench.review.store import queue
from workbench.review.store.transactions import Ledger
from workbench.store.backup_mark import refuse_in_backup
from workbench.store.tables.review import groups, job_runs

_REMIND_EVERY = timedelta(days=1)


def email_new(ledger: Ledger, runs: Iterable[Run]) -> list[str]:
    """Like the others, gives what could not be sent."""
    with ledger.read() as work:
        if not work.setup.emails:
            return []
        waiting = queue.counts(
            work, groups.c.run_id.in_([run.id for run in runs]) & (groups.c.state == "waiting")
        )
    failures = []
    for (run, team), states in waiting.items():
        people = [person for t in work.setup.all_teams if t.name == team for person in t.reviewers]
        due = f" They are due by {run.due_at:%Y-%m-%d %H:%M} UTC." if run.due_at else ""
        subject = f"{ledger.name}: {counted(states.total(), 'match group')} to review"
        failures += _send(
            ledger, people, subject, f"Job run {run.job_run_id} has new work for {team or 'no team'}.{due}"
        )
    return failures


def email_returned(ledger: Ledger, group: Group) -> list[str]:
    if not group.setup.emails:
        return []
    subject = f"{ledger.name}: group {group.number} was returned to you"
    text = (
        f"{group.approved_by} returned group {group.number} of job run {group.job_run_id}:\n\n{group.reason}"
    )
    return _send(ledger, [group.decided_by or ""], subject, text)


def email_overdue(ledger: Ledger) -> list[str]:
    """At most once a day for each job run."""
    if not ledger.setup.emails:
        return []
    with ledger.write() as work:
        untold = job_runs.c.reminded_at.is_(None) | (job_runs.c.reminded_at < work.now - _REMIND_EVERY)
        late = job_runs.update().where(
            job_runs.c.review_id == ledger.id, job_runs.c.due_at < work.now, untold
        )
        late = late.where(~job_runs.c.finished).values(reminded_at=work.now)
        ids = work.execute(late.returning(job_runs.c.id)).scalars().all()
        left = queue.counts(work, groups.c.run_id.in_(ids) & (groups.c.state != "done"))
    failures = []
    for (run, name), states in left.items():
        people: list[str] = []
        for team in (team for team in work.setup.all_teams if team.name == name):
            people += team.reviewers if states["waiting"] or states["returned"] else ()
            people += team.approvers if states["proposed"] else ()
        subject = f"{ledger.name}: {counted(states.total(), 'match group')} overdue"
        failures += _send(
            ledger, people, subject, f"Job run {run.job_run_id} was due by {run.due_at:%Y-%m-%d %H:%M} UTC."
        )
    if failures:
        with ledger.write() as work:
            work.execute(job_runs.update().where(job_runs.c.id.in_(ids)).values(reminded_at=sa.null()))
    return failures


def _send(ledger: Ledger, people: list[str], subject: str, text: str) -> list[str]:
    """Work that has no team is told to the administrators."""
    from workbench.connectors.mail import send_mail

    users = ledger.home.accounts.list()
    known = {user.name: user.email for user in users}
    people = people or [user.name for user in users if "administrator" in user.roles]
    found = (known.get(person, person if "@" in person else None) for person in people)
    addresses = list(dict.fromkeys(filter(None, found)))
    try:
        refuse_in_backup(ledger.home.folder, "send emails")
        if not addresses:
            raise WorkbenchError(f"No email address is known for {', '.join(people) or 'an administrator'}.")
        send_mail(ledger.home.settings.smtp, addresses, subject, text, timeout=10)
    except WorkbenchError as error:
        with ledger.write() as work:
            work.log(work.entry(None, "email failed", after=subject, why=str(error)))
        return [str(error)]
    return []
