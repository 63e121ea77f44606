"""A run as JUnit XML: a test case a rule. Build logs are widely read, so it holds no row's values."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from workbench.history.run import Run
from workbench.reports.markup import fit_for_xml

_OUTCOMES = {"Failed": "failure", "Not checked": "error", "Waiting": "skipped"}


def as_junit(run: Run) -> str:
    run = run.without_rows()
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", name=run.flow, id=str(run.id), time=f"{run.seconds or 0:.3f}")
    suite.set("timestamp", f"{run.started_at:%Y-%m-%dT%H:%M:%S}")

    def case(name: str, outcome: str | None, message: str, text: str = "") -> None:
        element = SubElement(suite, "testcase", classname=run.flow, name=name)
        if outcome:
            SubElement(element, outcome, message=message).text = text

    for verdict in run.verdicts:
        why = f"\n{run.explanation}" if verdict.fails and run.explanation else ""
        case(
            verdict.title, _OUTCOMES.get(verdict.result), verdict.detail or verdict.result, f"{verdict}{why}"
        )
    # A run that broke, or that checked nothing, must not look like a suite that passed.
    if run.status in ("Error", "Running"):
        case("The flow runs to its end", "error", run.error or "The run has not ended.")
    elif not run.verdicts:
        case("The flow is audited", "skipped", f"{run.status}: no rule was checked.")

    counts = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}
    for name, child in counts.items():
        for element in (suites, suite):
            element.set(name, str(len(suite.findall(f"testcase{child}"))))
    SubElement(suite, "system-out").text = "\n".join(run.trace)
    indent(suites)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + fit_for_xml(tostring(suites, "unicode")) + "\n"
