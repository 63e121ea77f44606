"""`workbench review`: the match review, for cron jobs and scripts."""

import click

from workbench.cli.review import administering, deciding, results

command = click.Group(
    "review",
    commands=[*administering.commands, *deciding.commands, *results.commands],
    help="Set up a match review, collect and decide its groups, and take the results.",
)
