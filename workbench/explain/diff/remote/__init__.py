"""Compares rows that live in another engine by checksums, and fetches only those that may differ.

Start with `ranges`, which `readings` calls for a diff and `trace.remote_stages` for an explanation.
`checksums` writes the queries, over the `cells` of a row. `counts` takes over where too many rows differ to
leave a cluster.
"""
