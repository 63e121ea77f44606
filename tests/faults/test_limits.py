import subprocess
import sys

import pytest

_UNDER_A_CAP = """
import resource, workbench as wb
flow = wb.Flow("f").rule("1 = 1").sql("ONE", "select 1")
wb.Flow.from_yaml("flow: f")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 300 * 2**20,) * 2)
for attempt in [
    lambda: flow.rule("1 + " * 10_000_000 + "1 > 0"),
    lambda: flow.rule("abs(" * 9_000 + "1" + ")" * 9_000 + " > 0"),
    lambda: flow.sql("LONG", "select " + "1, " * 10_000_000),
    lambda: wb.Flow.from_yaml("flow: " + "x" * 50_000_000),
    lambda: wb.Flow.from_yaml("flow: " + "[" * 1_000_000),
]:
    try:
        attempt()
    except wb.WorkbenchError as error:
        print(len(str(error)) < 200)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the memory in use from /proc")
def test_what_is_past_a_limit_is_refused_briefly_and_in_little_memory():
    done = subprocess.run([sys.executable, "-c", _UNDER_A_CAP], capture_output=True, text=True)
    assert done.stdout.split() == ["True"] * 5, done.stderr
