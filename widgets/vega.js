// Vega comes from the kernel, once for the whole page, so charts need no network.
function vegaLibrary(model) {
  if (globalThis.workbenchVega) return globalThis.workbenchVega;
  return (model.vegaRequest ??= new Promise((resolve) => {
    model.on("msg:custom", (message, buffers) => {
      if (!message.library) return;
      const address = () => URL.createObjectURL(new Blob([buffers[0]], { type: "text/javascript" }));
      resolve((globalThis.workbenchVega ??= import(address()).then(() => globalThis.workbenchEmbed)));
    });
    model.send({ library: true });
  }));
}

// Draws a Vega-Lite specification in `el`, and resolves to its Vega view. The width "container" follows `el`.
function drawChart(model, el, spec) {
  const previous = el.drawing;
  return (el.drawing = (async () => {
    const embed = await vegaLibrary(model);
    await previous?.catch(() => {});
    el.stopChart?.();
    const inner = Object.assign(document.createElement("div"), { style: "display: block; width: 100%" });
    el.replaceChildren(inner);
    const { view, finalize } = await embed(inner, structuredClone(spec), { actions: false, renderer: "svg" });
    let width = el.clientWidth;
    const resizing = new ResizeObserver(() => {
      if (spec.width !== "container" || [0, width].includes(el.clientWidth)) return;
      width = el.clientWidth;
      view.width(width).resize().runAsync();
    });
    resizing.observe(el);
    el.stopChart = () => {
      resizing.disconnect();
      finalize();
    };
    return view;
  })());
}
