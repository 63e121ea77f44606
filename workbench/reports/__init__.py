"""Turns results into tables, charts, the flow picture, HTML and JUnit.

Start at `display`, which picks the report of a result: `run`, `diff`, `flow` or `matches`. Each fills a file
of templates/ through `markup`. `email` and `junit` give a run in other forms, without its row values.
charts/ has the Altair charts that reports and widgets share.
"""
