"""Files, frames and databases, as sources and targets.

Start at `contract`, which says what every connector does. `inputs` picks the connector for whatever a user
gives: `file`, `frame`, `table` or `spark`. The work is done in the packages `files` and `databases`.
"""
