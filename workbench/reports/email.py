"""A run as an email. It never holds a row's values, whatever it is given."""

from workbench.history.run import Run
from workbench.reports.markup import render
from workbench.reports.picture import run_nodes
from workbench.reports.run import heading
from workbench.reports.words import rules_sentence, run_title


def as_email(run: Run) -> tuple[str, str, str]:
    """The subject, the text and the HTML."""
    run = run.without_rows()
    subject = f"{run.status}: {run_title(run)}. {rules_sentence(run)}".strip()
    closing = f"Row values are left out. To see them, open run {run.id} in the workbench."
    # Mail programs drop SVG, so the flow is drawn with a table.
    picture = render("mail_picture.html", nodes={node.name: node for node in run_nodes(run)})
    html = render("mail.html", **heading(run), picture=picture, closing=closing, mail=True)
    return " ".join(subject.split()), f"{run}\n\n{closing}\n", str(html)
