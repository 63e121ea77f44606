"""Whether each open group has someone to do it, and handing over the work of someone who leaves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from workbench.errors import WorkbenchError
from workbench.review.model.group import Group
from workbench.review.model.record import to_json
from workbench.review.model.settings import ROLE_FOR, Setup, Stage, Team
from workbench.review.store import claims
from workbench.review.store.filters import in_runs, in_teams
from workbench.review.store.transactions import Work
from workbench.store.tables.review import groups


class Duty(NamedTuple):
    """A person's place in one team."""

    review: str
    team: str
    stage: Stage
    open: int
    """The team's groups that are at this stage."""
    assigned: int
    """Those of them that are assigned or returned to the person."""
    colleagues: list[str]


class Stuck(NamedTuple):
    """Open groups of a team that nobody may act on."""

    team: str
    stage: Stage
    groups: int


def with_role(work: Work, team: Team, stage: Stage) -> list[str]:
    """The team's people who hold the role. A name that has no account is taken on trust."""
    roles = {name: work.ledger.home.accounts.roles_of(work.connection, name) for name in team.people(stage)}
    return [name for name, held in roles.items() if held is None or ROLE_FOR[stage] in held]


def _count(work: Work, team: Team, stage: Stage, *conditions: sa.ColumnElement[bool]) -> int:
    theirs = in_runs(work), groups.c.state.in_(claims.STATES_FOR[stage]), groups.c.team == team.name
    return int(work.execute(sa.select(sa.func.count()).where(*theirs, *conditions)).scalar_one())


def duties(work: Work, user: str) -> list[Duty]:
    return [
        Duty(
            *(work.ledger.name, team.name, stage),
            _count(work, team, stage),
            _count(work, team, stage, groups.c.assignee == user),
            [name for name in with_role(work, team, stage) if name != user],
        )
        for team in work.setup.all_teams
        for stage in ROLE_FOR
        if user in team.people(stage) and (stage == "review" or work.setup.needs_approval)
    ]


def stuck(work: Work) -> list[Stuck]:
    found = []
    for team in work.setup.all_teams:
        for stage in ROLE_FOR:
            people = with_role(work, team, stage)
            cannot: list[sa.ColumnElement[bool]] = [
                groups.c.assignee.is_not(None) & groups.c.assignee.not_in(people) if people else sa.true()
            ]
            if stage == "approve" and len(people) == 1:
                cannot.append(groups.c.decided_by == people[0])
            if count := _count(work, team, stage, sa.or_(*cannot)):
                found.append(Stuck(team.name, stage, count))
    return found


def return_to_reviewer(work: Work, group: Group) -> None:
    """To the whole team, if the one who decided it has left."""
    team = next(team for team in work.setup.all_teams if team.name == group.team)
    if group.decided_by in with_role(work, team, "review"):
        work.execute(groups.update().where(groups.c.id == group.id).values(assignee=group.decided_by))


def hand_over(work: Work, user: str, successor: str | None, by: str | None) -> None:
    """The successor takes the user's places and assignments. With none, those go back to the teams."""
    before = work.setup
    claims.release_all(work, user)
    if not any(user in (*team.reviewers, *team.approvers) for team in before.all_teams):
        return

    def swapped(names: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, (successor if name == user else name for name in names))))

    after = replace(
        before,
        reviewers=swapped(before.reviewers),
        approvers=swapped(before.approvers),
        teams=[
            replace(t, reviewers=swapped(t.reviewers), approvers=swapped(t.approvers)) for t in before.teams
        ],
        # Or the last approver's leaving would make every reviewer's decision final.
        approval=before.needs_approval,
    )
    if successor:
        _check_successor(work, user, successor, after)
    # Nobody approves their own decision.
    own = (groups.c.state == "proposed") & (groups.c.decided_by == successor)
    theirs = groups.update().where(in_runs(work), groups.c.assignee == user)
    work.execute(theirs.values(assignee=sa.case((own, None), else_=successor) if successor else None))
    work.store_setup(after)
    free_stranded_groups(work, after)
    why = f"{successor} takes over from {user}." if successor else f"{user} has left."
    work.log(work.entry(by, "set up", before=to_json(before), after=to_json(after), why=why))


def _check_successor(work: Work, user: str, successor: str, after: Setup) -> None:
    roles = work.ledger.home.accounts.roles_of(work.connection, successor) or ()
    for duty in duties(work, user):
        place = f"team {duty.team} of {duty.review}"
        if ROLE_FOR[duty.stage] not in roles:
            raise WorkbenchError(
                f"{successor} needs the role {ROLE_FOR[duty.stage]} for {place}. "
                "Give it, or choose another person."
            )
        team = next(team for team in after.all_teams if team.name == duty.team)
        if after.needs_approval and {*team.reviewers, *team.approvers} == {successor}:
            raise WorkbenchError(
                f"{successor} would be all of {place}, and nobody approves their own decision. "
                "Choose another person."
            )


def rename_teams(work: Work, after: Setup, renamed: Mapping[str, str]) -> None:
    """A team's groups follow its new name. Unless told, a team is known by which groups it takes."""
    old, new = ({team.name: team for team in setup.all_teams} for setup in (work.setup, after))
    names = {was: now for was, now in renamed.items() if was != now and now in new}
    for was in old.keys() - new.keys() - names.keys():
        added = new.keys() - old.keys() - set(names.values())
        alike = [now for now in added if _condition(new[now]) == _condition(old[was])]
        if len(alike) == 1:
            names[was] = alike[0]
    if names:
        renaming = groups.update().where(in_runs(work), in_teams(names))
        work.execute(renaming.values(team=sa.case(names, value=groups.c.team)))


def _condition(team: Team) -> object:
    return set(map(str, team.sources)), team.column, set(map(str, team.values))


def free_stranded_groups(work: Work, setup: Setup) -> None:
    """Those of a team that is gone go to the administrator, and those of a person who left to the team."""
    update = groups.update().where(in_runs(work))
    gone = ~in_teams([team.name for team in setup.all_teams]) & groups.c.team.is_not(None)
    work.execute(update.where(gone).values(team=None, assignee=None))
    for team in setup.all_teams:
        for stage, states in claims.STATES_FOR.items():
            left = groups.c.assignee.is_not(None) & groups.c.assignee.not_in(team.people(stage))
            theirs = groups.c.state.in_(states) & (groups.c.team == team.name)
            work.execute(update.where(theirs, left).values(assignee=None))
