"""Match review: collect groups from a staging table, decide them, and write the codes back.

Start at review.py, the administrator's and the load's side, and at desk.py, a reviewer's or an approver's. A
record passes through publish/, collect/, a decision (model/transitions.py, saved by store/save.py),
writeback/ and release/; entities/ and reopen.py take it back. The store and the staging table may be in
different databases, so no transaction spans them.

Words that the code uses throughout:

- *ledger*, *work*: one review in the store, and one transaction on it (store/transactions.py).
- *roster*: each record of a job run as it was collected, kept in the store as Parquet (store/outcomes.py).
- *seal*: a staging row's fingerprint, by which an edit is noticed (staging/seals.py).
- *plain* row: one with no group and no code, as most are.
- *past*, *turn*: a remembered final decision, and its place in their order (model/resolve.py).
- *twin*: a group of another job run whose decision bears on this one (collect/overlapping_groups.py).
- *owed*: decided, but not yet written to the staging table (writeback/backlog.py).
"""
