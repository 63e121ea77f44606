// Completes the word at the caret in any textarea with data-words, a JSON list of [word, hint].
const MOST_OFFERED = 8;

function completion(el, body) {
  const list = el.appendChild(Object.assign(document.createElement("div"), { className: "ds-words" }));
  Object.assign(list, { role: "listbox", ariaLabel: "Completions", hidden: true });
  let field, typed, offered, chosen;

  function offer(target, always) {
    field = target;
    typed = field.value.slice(0, field.selectionStart).match(/[$\p{L}\p{N}_]*$/u)[0];
    const wanted = typed.toLowerCase();
    const place = ([word]) => word.toLowerCase().replace(wanted[0] === "$" ? "" : "$", "").indexOf(wanted);
    const words = always || /^[^\p{N}]/u.test(typed) ? JSON.parse(field.dataset.words) : [];
    // One or two letters are found inside nearly every word.
    const found = words.filter((word) => place(word) === 0 || (wanted.length > 3 && place(word) > 0));
    const whole = ([word]) => word.toLowerCase() === wanted;
    offered = found.sort((a, b) => whole(b) - whole(a) || place(a) - place(b)).slice(0, MOST_OFFERED);
    if (offered.length === 1 && whole(offered[0])) offered = [];
    choose(0);
  }

  function choose(place) {
    list.hidden = !offered.length;
    chosen = (place + offered.length) % offered.length;
    list.replaceChildren(...offered.map(option));
    const [outer, inner] = [el, field].map((each) => each.getBoundingClientRect());
    // Above the field, so that it hides neither the live values nor the end of the cell.
    list.style.left = `${inner.left - outer.left}px`;
    list.style.bottom = `${outer.bottom - inner.top + 3}px`;
  }

  function option([word, hint], place) {
    const row = Object.assign(document.createElement("div"), { role: "option", ariaSelected: place === chosen });
    row.append(
      Object.assign(document.createElement("code"), { textContent: word }),
      Object.assign(document.createElement("span"), { textContent: hint }),
    );
    row.addEventListener("mousedown", (event) => {
      event.preventDefault();
      accept(place);
    });
    return row;
  }

  function accept(place) {
    field.setRangeText(offered[place][0], field.selectionStart - typed.length, field.selectionStart, "end");
    field.dispatchEvent(new Event("input", { bubbles: true }));
    list.hidden = true;
  }

  body.addEventListener("input", ({ target }) => target.dataset.words && offer(target));
  for (const type of ["focusout", "click", "submit"]) body.addEventListener(type, () => (list.hidden = true));
  body.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!target.dataset.words || event.isComposing) return;
    if (key === " " && event.ctrlKey) offer(target, true);
    else if (list.hidden) return;
    else if (key === "ArrowDown" || key === "ArrowUp") choose(chosen + (key === "ArrowDown" ? 1 : -1));
    else if (key === "Escape") list.hidden = true;
    else if (key === "Tab" || (key === "Enter" && "enter" in target.dataset && offered[chosen][0] !== typed)) {
      accept(chosen);
    } else {
      // The caret leaves the word.
      list.hidden = /^(Arrow|Home|End|Enter)/.test(key);
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  });
}
