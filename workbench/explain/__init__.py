"""Which rows differ, where they came to differ, and why.

There are three ways in: `diffing.diff`, `explaining.explain` and `suggesting.suggest`.

A diff and an explanation share one core. Two `sides`, old and new, have columns that are paired as `twins`.
`pairing` sets each row that differs beside its counterpart, after `buckets` and `narrowing` have set the
equal rows aside by their hashes. `causes` then describes the pairs: `moved_rows` finds a trait that only the
lost, added or doubled rows have, and `changed_values` finds the way in which values changed.

An explanation first decides what to compare. `routes` reads from the failed rules which objects should agree,
`walking` cuts each route into stages of one step, and `comparing` gives each stage to the core. With it goes
a `scene`: what the step's SQL (`shapes`) suggests as `leads`. A step's carrier is the input whose rows go on,
as against one that it only looks up. A track is one measured column, under its name at each object.
`bridges` adds up the causes' amounts, and `masking` says which columns must not be shown.
"""
