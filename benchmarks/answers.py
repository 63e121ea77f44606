"""How long a widget takes to answer, measured in the browser."""

import statistics

from benchmarks.harness import Cost

# From the click, the choice or the typed text until the answer, and every chart in it, is painted.
_ANSWER = """async (control, text) => {
  const root = control.closest(".wb-widget"), start = performance.now();
  if (text !== null) {
    control.value = text;
    control.dispatchEvent(new Event("input", {bubbles: true}));
  } else if (control.matches("select")) {
    control.selectedIndex = (control.selectedIndex + 1) % control.length;
    control.dispatchEvent(new Event("change", {bubbles: true}));
  } else control.dispatchEvent(new MouseEvent("click", {bubbles: true}));
  do await new Promise(requestAnimationFrame); while (root.ariaBusy === "true");
  await Promise.all([...root.querySelectorAll("[data-chart]")].map((slot) => slot.drawing));
  await new Promise(requestAnimationFrame);
  return (performance.now() - start) / 1000;
}"""


def report_answers(bench, what, output, steps):
    """A step is the selector of a control in `output`, or a field's selector and the text to put in it."""
    steps = [(step, None) if isinstance(step, str) else step for step in steps]
    times = [output.locator(selector).first.evaluate(_ANSWER, text) for selector, text in steps]
    assert not output.get_by_role("alert").count(), output.get_by_role("alert").inner_text()
    bench.report(what, Cost(statistics.median(times)), note=f"slowest {max(times):.3f} s")
