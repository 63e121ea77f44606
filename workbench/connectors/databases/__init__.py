"""Reading and loading SQL databases.

Start with `opening`, which picks the classes for a `wb.Table` or a `wb.Query`. A `Database` is one
connection, and its subclasses hold what differs between engines. A source is a `StreamedReading`, or a
`PostgresReading`, which computes in the server; the rows of both reach DuckDB through a `Landing`. A target
is a `Load`, written by an `Inserter` within the run's `Transaction`.
"""
