"""Attach the matcher's reasons and near misses to the groups that go to review."""

from __future__ import annotations

from workbench.review.collect.run_reader import RunReader
from workbench.review.common.batches import fetch
from workbench.review.common.spool import spool
from workbench.review.staging.side_tables import evidence_table, select_run

_MOST_NEAR_MISSES = 20


def attach_evidence(reader: RunReader) -> None:
    """Makes `explained`: for each group in `asked`, the JSON of a `StoredEvidence`.

    A subordinate that fell below the range is a near miss of its group, whatever the matcher said.
    A pair with no source is of a matcher that went by ids alone.
    """
    session, tables, job_run_id = reader.session, reader.tables, reader.job_run_id
    with tables.read() as connection:
        query = select_run(connection, evidence_table(tables), job_run_id)
        pairs = spool(session, [] if query is None else fetch(connection, query))
    session.execute(f"""
        create table pairs as
        select l.position as l, r.position as r, l.unit as l_unit, r.unit as r_unit,
               try_cast(cells[5] as double) as score, coalesce(cells[7], '') as reason,
               l.source as ls, l.id as li, r.source as rs, r.id as ri, cells[8] as fields
        from {pairs}
        join placed l on l.id = cells[2] and coalesce(cells[1], '') in ('', l.source)
        join placed r on r.id = cells[4] and coalesce(cells[3], '') in ('', r.source)
        where l.fate <> 'malformed' and r.fate <> 'malformed';
        update pairs set score = null where not isfinite(score);

        create table misses as
        select unit, position, max(score) as score, arg_max(reason, (reason <> '', score)) as reason from (
            select l_unit as unit, r as position, score, reason from pairs
            where l_unit is distinct from r_unit
            union all select r_unit, l, score, reason from pairs where l_unit is distinct from r_unit
            union all select number, position, score, '' from placed where unit is null and fate = 'alone')
        where unit in (select number from asked) group by unit, position
        qualify row_number() over (partition by unit order by max(score) desc, position)
                <= {_MOST_NEAR_MISSES}""")
    reader.add_data("select position from misses")
    session.execute("""
        create table explained as
        select unit as number, '{"pairs":[' || coalesce(pairs, '') || '],"near_misses":['
               || coalesce(misses, '') || ']}' as evidence
        from (select unit,
                     string_agg(json_array(ls, li, rs, ri, score, reason, fields), ',' order by l, r) as pairs
              from (select *, unnest(list_distinct([l_unit, r_unit])) as unit from pairs)
              where unit in (select number from asked) group by unit)
        full join (select m.unit, string_agg(json_array(line::json, m.score,
                          if(reason = '', 'Below the range.', reason),
                          fate = 'alone' and asked.number is null), ',') as misses
                   from misses m join placed using (position) join staged p on p.rowid = position
                   left join asked on asked.number = placed.unit
                   group by m.unit) using (unit)""")
