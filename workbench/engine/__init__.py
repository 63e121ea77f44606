"""DuckDB, for every other package.

Start with `session.Session`, which runs the queries. `quoting` makes names and values safe in SQL, `types`
describes columns, `canonical` gives each value one text, and `queries` examines a user's SELECT.
"""
