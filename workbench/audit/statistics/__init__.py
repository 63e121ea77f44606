"""What can be measured at an audit point. A new statistic is one class and one entry here."""

from workbench.audit.statistics.base import ColumnStatistic, Statistic
from workbench.audit.statistics.checksum import Checksum
from workbench.audit.statistics.counts import Count, CountDistinct, CountNull
from workbench.audit.statistics.extremes import Max, Min
from workbench.audit.statistics.sums import Avg, Sum

STATISTICS: dict[str, type[Statistic]] = {
    kind.__name__: kind for kind in (Count, Sum, Avg, Checksum, Min, Max, CountNull, CountDistinct)
}

__all__ = [
    "STATISTICS",
    "Avg",
    "Checksum",
    "ColumnStatistic",
    "Count",
    "CountDistinct",
    "CountNull",
    "Max",
    "Min",
    "Statistic",
    "Sum",
]
