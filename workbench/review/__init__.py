"""Match review: collect groups from a staging table, decide them, and write the codes back.

Start at review.py, the administrator's and the load's side, and at desk.py, a reviewer's or an approver's.
catalogue.py hands out reviews. A record passes through these stages, each led by the module named first:

- Setting up: configuring, setup, staging, teams.
- Publishing a matcher's output: publishing, matcher_output, own_tables.
- Collecting, in DuckDB: collecting, then run_reader, intake, recalling (with repeats and twins), evidence and
  keeping, in this order. previewing stops after intake.
- Deciding: transitions, on a group that loading reads and saving stores; decision, access, claiming, queue,
  filters, in_bulk, administration, notices.
- Remembering: resolving holds the rules, memory the stored decisions, and pairs their form for a matcher.
- Writing back: writeback, codes, live_rows, marking, view, addresses; realigning after a restore.
- Loading: results, releasing, settling, entities, survivors, best, figures.

All stages reach the workspace's store through ledger.py, and the staging database through tables.py and
shape.py. The two may be different databases, so no transaction spans them.
"""
