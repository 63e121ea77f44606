"""Which rows differ, where they came to differ, and why.

The ways in are `compare.diff`, `migration`, `explain.explain` and `suggest.suggest`. They share four layers:
`diff` pairs the rows of two sides, `causes` describes those that differ, `lineage` reads a flow's SQL, and
`trace` cuts the way between a rule's two sides into stages and compares each.

The words used throughout:

- A part is one SELECT or set operation of a step's query, such as a CTE.
- A route leads from a rule's objects on one side to those on the other. A stage is one step or part of it.
- A step's carrier is the input whose rows go on, as against one that it only looks up.
- A track is one measured column, under its name at each object.
- Suspects are the rows that a cheap test, such as a sum of hashes, could not show to be equal.
- A trait is something that the rows at fault have and the others lack.
- A folded name is trimmed and case-folded, as columns are looked up.
"""
