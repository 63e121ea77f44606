"""Work that the tests do in other processes, and kill."""

import itertools
import os
import random
import signal
from contextlib import suppress

import sqlalchemy as sa

import workbench as wb
import workbench.review.entities.desk
import workbench.review.reviews
from tests.review.staged import groups
from workbench.review.model.transitions import Conflict


def work(folder, user, notes, progress):
    """Take groups until none is left, and note each action once it is acknowledged."""
    desk = wb.Workspace(folder).review("customers").as_user(user)
    with notes.open("a", buffering=1) as file:
        while group := desk.next():
            with suppress(Conflict):
                if group.state == "proposed":
                    desk.approve(group)
                    file.write(f"approve {group.number} {user}\n")
                else:
                    desk.decide(group, unmatch=group.members[1 + int(user[1:]) % 2])
                    file.write(f"decide {group.number} {user}\n")
                progress.release()


def die_at_commit(folder, action, turn):
    """Be killed just before the commit with this number, in whichever database."""
    review, commits = wb.Workspace(folder).review("customers"), itertools.count()
    sa.event.listen(
        sa.Engine, "commit", lambda _: next(commits) == turn and os.kill(os.getpid(), signal.SIGKILL)
    )
    if action == "collect":
        review.collect()
    elif action == "feed":
        review.publish(
            groups(f"a b:99 | c{turn}", a=f"Day {turn}"), only_changes=True, deleted=[f"c{turn - 1}"]
        )
    elif action == "changes":
        review.changes()
    elif action == "join":
        review.entities.join(f"a{turn}", f"c{turn}", reason="One")
    elif action == "reopen":
        review.entities.send_to_review(f"a{turn}", "A doubt")
    else:
        review.as_user("ben").approve(review.as_user("ben").next())


def master_data(day):
    """The matcher's groups on that day, and the deleted records. A `y` is never the same as its group."""
    chance, names, gone = random.Random(7), {}, []
    families = {n: [f"a{n}", f"b{n}:{(90, 99)[n % 2]}", *[f"y{n}:85"] * (n % 4 == 0)] for n in range(6)}
    for today in range(1, day + 1):
        edited, grown, shrunk = chance.sample(sorted(families), 3)
        names[f"a{edited}"] = f"Edit {today}"
        families[grown].append(f"c{today}:{chance.choice([90, 99])}")
        families[10 + today] = [f"a{10 + today}"]
        gone = [families[shrunk].pop().partition(":")[0]] if len(families[shrunk]) > 1 else []
    return groups(" | ".join(map(" ".join, families.values())), **names), gone


def feed_day(folder, day, turn=None):
    """A day's job, which is run again until it ends. It is killed at its `turn`-th statement or commit."""
    review, steps = wb.Workspace(folder).review("customers"), itertools.count()
    if turn is not None:
        for event in ("before_cursor_execute", "commit"):
            sa.event.listen(
                sa.Engine, event, lambda *_: next(steps) == turn and os.kill(os.getpid(), signal.SIGKILL)
            )
    rows, gone = master_data(day)
    review.publish(rows, only_changes=day % 3 != 2, deleted=gone)
    assert review.collect().notices == []
    ana = review.as_user("ana")
    while group := ana.next():
        ana.decide(group, unmatch=[record for record in group.members if record.id[0] == "y"])
    if ana.entities.open(f"a{day % 6}").best["name"].value != f"Typed {day}":
        ana.entities.correct(f"a{day % 6}", "name", f"Typed {day}", reason="She rang")
    review.changes()
