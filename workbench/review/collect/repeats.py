"""Remembered decisions that a new job run merely repeats. They are most of a nightly run, so SQL takes them.

A decision is repeated if it is the only one on its records, none of them has changed, and the matcher has
grouped them with nobody else. The outcome is the one that `resolve` would reach; all others are left to it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.engine.quoting import literal
from workbench.review.common.spool import CELLS, cell
from workbench.review.model.record import DATA

if TYPE_CHECKING:
    from workbench.engine.session import Session

_AS_IN_A_GROUP = "not is_master, score desc, length(id), id, source"


def find_repeats(session: Session, columns: Sequence[str], identifying: Sequence[str]) -> None:
    """Makes `repeats`, of the decisions in `recalled`. `number` is the group that holds its records, if any.

    To stay simple, it leaves out a decision that has picks, or more than one merged part.
    """
    values = ", ".join(f"{literal(name)}, {cell(DATA + columns.index(name))}" for name in identifying)
    session.execute(f"""
        create table repeats as
        with changed as (
            select group_id from (select group_id, identity, line, {CELLS}
                                  from recalled join staged on staged.rowid = position)
            where identity <> json_object({values})::varchar),
        decided_twice as (select source, id from recalled group by all having count(*) > 1)
        select group_id, min(number) as number, max(place) > 0 as merges from recalled
        where group_id not in (from changed)
          and group_id not in (select group_id from recalled semi join decided_twice using (source, id))
        group by group_id
        having bool_and(picks = '[]' and (part = 0 or place = 0))
           and (not merges or bool_and(part > 0 or recalled.number is not null))
           and min(recalled.number) is not distinct from max(recalled.number)
           and count(recalled.number) = coalesce(max(size), 0)""")


def settle_repeats(session: Session) -> None:
    """Puts them into `asked` as done, and their merged records into `matched`. Makes `repeated_records`."""
    session.execute(f"""
        insert into matched
        select source, id, -group_id from recalled join repeats using (group_id) where merges and part = 0;

        create table repeated_records as
        select group_id, number, position, json_array(source, id)::varchar as key,
               case when not merges or part > 0 then 'alone' when place = 0 then 'master' else 'merged'
               end as outcome,
               row_number() over (partition by number order by outcome <> 'master', {_AS_IN_A_GROUP}) as turn
        from recalled join repeats using (group_id, number);

        delete from asked where number in (select number from repeats);
        insert into asked by name
        select number, grouped.score, 'done' as state, true as irregular, [group_id] as pasts,
               fate <> 'coded' as repeated, '[' || number || ']' as part_numbers,
               '{{"parts":[[' || parts || ']]}}' as decision
        from (select group_id, number, string_agg(part, '],[' order by side) as parts
              from (select group_id, number, if(outcome = 'alone', turn, 0) as side,
                           string_agg(key, ',' order by turn) as part
                    from repeated_records group by all)
              group by all)
        join grouped using (number)""")
