"""What `workbench watch` does: finds the runs that were killed or never came, and sends pending alerts."""

from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec

from workbench.errors import WorkbenchError
from workbench.flows.actions import from_entry
from workbench.flows.flow import Flow
from workbench.history.incidents import expected, incident, outbox
from workbench.runner.alerts.actions import as_alerts, due_actions, send_pending, why_unready
from workbench.runner.site import Site
from workbench.runner.variables import Variables
from workbench.store.backup_mark import refuse_in_backup


class Watched(msgspec.Struct, frozen=True):
    overdue: list[str]
    """The flows whose incident for a missing run is not resolved."""
    sent: list[str]
    unsent: list[str]
    unready: list[str]
    """The alerts of expected flows that the watch could not send if one were overdue."""

    def __str__(self) -> str:
        sections = {
            "Overdue": self.overdue,
            "Sent": self.sent,
            "Not sent": self.unsent,
            "Not ready": self.unready,
        }
        return "\n".join(f"{title}: {line}" for title, lines in sections.items() for line in lines)


def watch(site: Site, flows: Sequence[Flow], forget: Sequence[str]) -> Watched:
    refuse_in_backup(site.folder, "watch flows or send alerts")
    site.recovery.settle_all()
    with site.records.store.plain_sql(write=True) as sql:
        for flow in flows:
            if not (isinstance(flow, Flow) and flow.every_hours):
                name = getattr(flow, "name", flow)
                raise WorkbenchError(f"{name} does not say when it is expected. Add expected(every_hours=…).")
            for action in due_actions(flow):
                action.check(site.settings)
            expected.expect(
                sql, flow.name, flow.every_hours, as_alerts(due_actions(flow), Variables(None, flow))
            )
        for name in forget:
            expected.forget(sql, name)
        expected.report_overdue(sql)
        unready = [
            f"{alert.title}, of {flow}. {why}"
            for flow, alerts in expected.alerts_by_flow(sql)
            for alert in alerts
            if (why := why_unready(from_entry(alert.entry), site.settings, site.folder))
        ]
    sent, unsent, tried, began = list[str](), list[str](), set[int](), datetime.now(UTC)
    for waiting, report in send_pending(site):
        line = f"{report.action}, about incident {waiting.incident}. {report.detail}".strip()
        (sent if report.result == "done" else unsent).append(line)
        tried.add(waiting.id)
    with site.records.store.plain_sql() as sql:
        left = [each for each in outbox.pending(sql) if each.id not in tried and each.made_at < began]
    unsent += [f"{each.alert.title}, about incident {each.incident}. {outbox.WAITING}" for each in left]
    overdue = [each.flow for each in incident.listed(site.records) if each.kind == "overdue"]
    return Watched(overdue, sent, unsent, unready)
