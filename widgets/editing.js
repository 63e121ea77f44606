// What the designer and the tuner need beyond `wire`:
//   data-typing="action"  sends the field's value at every keystroke or drag
//   data-once             ignores the second half of a double click
//   data-copy             copies the <pre> of its section
//   data-focus="token"    takes the focus when it is drawn with a new token
function editable(model, el, afterDraw = () => {}) {
  const { body, send } = frame(model, el);
  wire(body, send);

  // While Python works on one value, only the newest of those that follow is worth sending.
  const newest = new Map();
  async function sendNewest(action, value) {
    const sending = newest.has(action);
    newest.set(action, value);
    if (sending) return;
    let sent;
    do {
      sent = newest.get(action);
      await send(action, sent);
    } while (newest.has(action) && newest.get(action) !== sent);
    newest.delete(action);
  }
  body.addEventListener("input", ({ target }) => {
    if (target.dataset.typing) sendNewest(target.dataset.typing, target.value);
  });
  // The form carries the final text, and a keystroke that came after it would bring the draft back.
  body.addEventListener("submit", ({ target }) => {
    for (const field of target.querySelectorAll("[data-typing]")) newest.delete(field.dataset.typing);
  });

  const onClick = async (event) => {
    if (event.detail > 1 && event.target.closest("[data-once]")) {
      event.preventDefault();
      return event.stopPropagation();
    }
    const button = event.target.closest("[data-copy]");
    if (!button) return;
    const code = button.closest("section").querySelector("pre");
    // Browsers give the clipboard only to https and localhost.
    if (!navigator.clipboard) return getSelection().selectAllChildren(code);
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "✓ Copied";
  };
  body.addEventListener("click", onClick, true);

  const focused = new Set();
  function draw(mayFocus) {
    // Until Python has the newest value, what it draws is older than what the fields hold.
    const ahead = newest.size ? [...body.querySelectorAll("[data-typing], [type=range]")] : [];
    const values = ahead.map((field) => field.value);
    morph(body, model.get("html"));
    ahead.forEach((field, at) => {
      if (field.value !== values[at]) field.value = values[at];
    });
    for (const field of body.querySelectorAll("[data-focus]")) {
      if (focused.has(field.dataset.focus)) continue;
      focused.add(field.dataset.focus);
      if (!mayFocus || !el.contains(document.activeElement)) continue;
      field.focus();
      field.setSelectionRange?.(field.value.length, field.value.length);
    }
    afterDraw(body);
  }
  model.on("change:html", () => draw(true));
  // A refused change leaves the HTML as it was, while its box or field still shows the change.
  model.on("change:error", () => {
    if (!model.get("error")) return;
    draw(false);
    for (const field of body.querySelectorAll("input[data-action]")) {
      if (field.type === "text") field.value = field.defaultValue;
    }
  });
  draw(false);
  return { body, send, sendNewest };
}
