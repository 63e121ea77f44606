const SLOW_MS = 600;

// Builds a widget's frame in `el`. Draw into `body`; `send(action, value)` resolves once Python has acted.
function frame(model, el) {
  el.classList.add("wb", "wb-widget", "mathjax_ignore");
  // Keeps JupyterLab's own keys, such as "d d" and the arrows, from firing while the focus is in here.
  el.addEventListener("keydown", (event) => {
    const saving = (event.ctrlKey || event.metaKey) && event.key === "s";
    if (!saving) event.stopPropagation();
  });
  // JupyterLab cancels Enter's input anywhere in a cell, and a form would then never be sent.
  el.addEventListener("beforeinput", (event) => event.stopPropagation(), true);
  adopt(model.get("_css").split("/* own */")[1]);
  const [error, busy, body] = ["wb-error", "wb-busy", "wb-body"].map((className) =>
    el.appendChild(Object.assign(document.createElement("div"), { className })),
  );
  error.role = "alert";
  busy.role = "status";

  const waiting = new Map();
  let slow = false;
  let timer;
  const show = () => {
    error.textContent = model.get("error");
    busy.textContent = slow ? model.get("busy") || "Working…" : "";
    el.ariaBusy = waiting.size > 0;
  };
  const showSlow = () => {
    slow = true;
    show();
  };
  model.on("change:error", () => {
    show();
    // The button may be at the foot of a long form, and would seem to have done nothing.
    if (error.textContent) error.scrollIntoView({ block: "nearest" });
  });
  model.on("change:busy", show);
  show();

  function send(action, value = null, buffers = []) {
    const ticket = Math.random().toString(36);
    if (!waiting.size) timer = setTimeout(showSlow, SLOW_MS);
    const done = new Promise((resolve) => waiting.set(ticket, resolve));
    model.send({ action, value, ticket }, undefined, buffers);
    show();
    return done;
  }

  model.on("msg:custom", (message, buffers) => {
    // A widget that is shown twice saves a file once, from the view that asked for it.
    if (message.download && waiting.size) save(message.download, buffers[0]);
    if (!waiting.has(message.done)) return;
    waiting.get(message.done)();
    waiting.delete(message.done);
    if (!waiting.size) {
      clearTimeout(timer);
      slow = false;
    }
    show();
  });
  return { body, send };
}

// Every later widget or report repeats the shared stylesheet. Adopted rules stay after all of those.
function adopt(rules) {
  if (!rules || document.adoptedStyleSheets.some((sheet) => sheet.source === rules)) return;
  const sheet = Object.assign(new CSSStyleSheet(), { source: rules });
  sheet.replaceSync(rules);
  document.adoptedStyleSheets.push(sheet);
}

function save(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Makes the elements with data-action under `body` send it: with data-value, or a field's or a form's value.
function wire(body, send) {
  const FIELDS = "input, select, textarea";
  body.addEventListener("click", (event) => {
    const control = event.target.closest(`[data-action], ${FIELDS}, summary`);
    if (!control?.dataset.action || control.matches(`${FIELDS}, form, [aria-disabled=true]`)) return;
    send(control.dataset.action, control.dataset.value);
  });
  body.addEventListener("change", ({ target }) => {
    if (!target.dataset.action) return;
    const value = target.type === "checkbox" ? target.checked : target.value;
    send(target.dataset.action, "value" in target.dataset ? [target.dataset.value, value] : value);
  });
  body.addEventListener("submit", (event) => {
    event.preventDefault();
    send(event.target.dataset.action, Object.fromEntries(new FormData(event.target, event.submitter)));
  });
  body.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches(FIELDS)) return;
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
    const list = step && target.closest("[role=tablist], [data-arrows]");
    let pressed = target;
    if (list) {
      const items = [...list.querySelectorAll("[data-action]")];
      pressed = items[items.indexOf(target) + step];
      pressed?.focus();
    } else if (!["Enter", " "].includes(key) || !target.matches("[data-action]:not(button)")) return;
    event.preventDefault();
    pressed?.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  });
}
