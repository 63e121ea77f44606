"""The state changes of a group: decide, approve, reject and so on. Each gives the next state, or refuses."""

from dataclasses import replace
from datetime import datetime

from workbench.calls import require_type
from workbench.errors import WorkbenchError, ago
from workbench.review.model.decision import Decision
from workbench.review.model.group import Group, Standing
from workbench.review.model.record import label
from workbench.review.model.resolve import Entities, Past
from workbench.store.plain_sql import storable

_LONGEST_TEXT = 10_000


class Conflict(WorkbenchError):
    """Someone else acted on the group first."""


def conflict(group: Group) -> Conflict:
    if group.approved_at:
        verb = "Returned" if group.state == "returned" else "Overridden" if group.overridden else "Approved"
        what = f"{verb} by {group.approved_by} {ago(group.approved_at)}"
        if group.state == "done" and group.decided_by and group.decided_at:
            what = f"Decided by {group.decided_by} {ago(group.decided_at)}. {what}"
    elif group.decided_at:
        what = f"Decided by {group.decided_by or 'an earlier decision'} {ago(group.decided_at)}"
    else:
        return Conflict(f"Group {group.number} has changed since you opened it. Open it again.")
    after = (
        "is locked; an administrator can reopen it"
        if group.state == "done"
        else "has moved on; open it again"
    )
    return Conflict(f"{what}. Group {group.number} {after}.")


def _next(group: Group, before: tuple[str, ...]) -> Standing:
    """The next version, with no verdict of an approver, if the group is in one of these states."""
    if group.state not in before:
        if group.state == "waiting":
            raise WorkbenchError(f"Group {group.number} has not been decided yet.")
        raise conflict(group)
    return Standing(
        group.state,
        group.version + 1,
        group.decision,
        group.decided_by,
        group.decided_at,
        reopened_at=group.reopened_at,
    )


def decide(group: Group, user: str, now: datetime, decision: Decision) -> Standing:
    return replace(
        _next(group, ("waiting", "returned")),
        state="proposed" if group.setup.needs_approval else "done",
        decision=_allowed(group, decision),
        decided_by=user,
        decided_at=now,
    )


def undo(group: Group, user: str) -> Standing:
    after = _next(group, ("proposed",))
    if group.decided_by != user:
        raise WorkbenchError(
            f"Group {group.number} was decided by {group.decided_by}, who alone can take it back."
        )
    # The group is again as it came to the reviewer, with the reason why it came.
    came = next((entry for entry in reversed(group.history) if entry.action in ("reject", "reopen")), None)
    if came and came.action == "reject":
        return replace(after, state="returned", approved_by=came.user, approved_at=came.at, reason=came.why)
    reason = came.why if came else None
    return replace(after, state="waiting", decision=None, decided_by=None, decided_at=None, reason=reason)


def _judged(group: Group, user: str, now: datetime) -> Standing:
    after = _next(group, ("proposed",))
    if group.decided_by == user:
        raise WorkbenchError(
            f"Nobody approves their own decision. Group {group.number} needs another approver."
        )
    return replace(after, approved_by=user, approved_at=now)


def approve(group: Group, user: str, now: datetime) -> Standing:
    return replace(_judged(group, user, now), state="done", decision=_allowed(group, group.current))


def reject(group: Group, user: str, now: datetime, reason: str) -> Standing:
    return replace(
        _judged(group, user, now),
        state="returned",
        reason=required_text(reason, "Give a reason for the rejection."),
    )


def override(group: Group, user: str, now: datetime, decision: Decision, reason: str) -> Standing:
    if not group.setup.allow_override:
        raise WorkbenchError(
            f"The review {group.review} does not allow overriding. Reject the group instead."
        )
    after = _judged(group, user, now)
    return replace(
        after,
        state="done",
        decision=_allowed(group, decision),
        reason=required_text(reason, "Give a reason for the override."),
    )


def reopen(group: Group, now: datetime, reason: str) -> Standing:
    if group.state != "done":
        raise WorkbenchError(f"Group {group.number} is still open.")
    return Standing(
        "waiting",
        group.version + 1,
        group.decision,
        reason=required_text(reason, "Give a reason for the reopening."),
        reopened_at=now,
    )


def hold(group: Group, reason: str) -> Standing:
    """A group of another job run waits while its records are reopened. A proposal is returned."""
    if group.state in ("proposed", "returned"):
        return replace(_next(group, (group.state,)), state="returned", reason=reason)
    return Standing("waiting", group.version + 1, group.decision, reason=reason)


def follow_memory(group: Group, now: datetime) -> Standing | None:
    """The standing that decisions made in other job runs give to a group that nobody has decided."""
    if group.decided_by:
        return None
    found = group.resolution
    if group.reopened_at:
        # Only a decision on all of its records, made since it was reopened, answers for it.
        keys = {record.key for record in group.members}
        settled = found.settled and any(keys <= past.identities.keys() for past in group.binding)
    else:
        waits = group.awaits_reopened or (found.automatic and group.awaits_twin)
        settled = found.settled and found.remembered and not waits
    after = Standing("waiting", group.version + 1, reopened_at=group.reopened_at)
    if not settled:
        return after if group.state == "done" else None
    if group.state == "done" and group.decision == group.proposal:
        return None
    return replace(after, state="done", decision=group.proposal, decided_at=now)


def required_text(words: str | None, if_missing: str) -> str:
    require_type("A comment or a reason", words, str | None)
    if not words or not words.strip():
        raise WorkbenchError(if_missing)
    if len(words) > _LONGEST_TEXT:
        raise WorkbenchError(f"That text is longer than the limit of {_LONGEST_TEXT:,} characters.")
    return storable(words.strip())


def _allowed(group: Group, decision: Decision) -> Decision:
    """The decision, unless it merges records that a standing decision keeps apart."""
    decision = group.checked(decision)
    if not group.binding:
        return decision
    records = [*group.members, *(miss.record for miss in group.near_misses)]
    # Matches that this decision undoes no longer tie their records to each other's un-matches.
    entities = Entities(records, group.binding, group.identifying, kept_apart=decision.parts)
    for master, *others in decision.merged:
        for key in others:
            if not entities.join(master, key):
                past = next(past for past in entities.pasts if past.turn in entities.obstacles(master, key))
                raise WorkbenchError(
                    f"{past.by} un-matched {label(key)} from the rest {ago(past.at)}{_place(group, past)}. "
                    "Take it out, or ask an administrator to reopen that group."
                )
    return decision


def _place(group: Group, past: Past) -> str:
    found = (earlier for earlier in group.earlier if earlier.at == past.at)
    return next((f", in group {earlier.number} of job run {earlier.job_run_id}" for earlier in found), "")
