// Jupyter's server drops the connection at a message of 10 MB.
const CHUNK_BYTES = 2_000_000;

function render({ model, el }) {
  let selected;
  const { body, send } = editable(model, el, (drawn) => {
    alignUnderline(drawn);
    const box = drawn.querySelector(".ds-picture [aria-pressed=true]");
    if (box && box.dataset.object !== selected) reveal(box);
    selected = box?.dataset.object;
  });
  completion(el, body);

  async function upload(files) {
    for (const file of files) {
      for (let start = 0; !start || start < file.size; start += CHUNK_BYTES) {
        const chunk = await file.slice(start, start + CHUNK_BYTES).arrayBuffer();
        const more = file !== files.at(-1);
        await send("upload", { name: file.name, size: file.size, start, more }, [chunk]);
        if (model.get("error")) return;
      }
    }
  }
  body.addEventListener("change", ({ target }) => {
    if (target.type !== "file") return;
    upload([...target.files]);
    target.value = "";
  });

  // A file may be dropped anywhere on the designer; left to the browser, it would replace the page.
  const bringsFiles = ({ dataTransfer }) => dataTransfer.types.includes("Files");
  el.addEventListener("dragover", (event) => bringsFiles(event) && event.preventDefault());
  el.addEventListener("drop", async (event) => {
    if (!bringsFiles(event)) return;
    event.preventDefault();
    const files = [...event.dataTransfer.files];
    if (!body.querySelector("[type=file]")) await send("add", "source");
    if (!model.get("error")) upload(files);
  });

  body.addEventListener("input", () => alignUnderline(body));
  body.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const command = event.ctrlKey || event.metaKey;
    const typing = target.matches("textarea, input:not([type=checkbox], [type=file])");
    if (event.defaultPrevented || event.isComposing) return;
    if (key === "Enter" && target.matches("textarea") && (command || ("enter" in target.dataset && !event.shiftKey))) {
      target.form.requestSubmit();
    } else if (key === "Escape" && body.querySelector("[data-escape]")) {
      body.querySelector("[data-escape]").click();
    } else if (command && key.toLowerCase() === "z" && !typing) {
      body.querySelector(`[data-action=${event.shiftKey ? "redo" : "undo"}]`)?.click();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  });
}

// Unlike scrollIntoView, this leaves the notebook where it is.
function reveal(box) {
  const picture = box.closest(".wb-scroll");
  const [inner, outer] = [box, picture].map((each) => each.getBoundingClientRect());
  const beyond = (start, end) => Math.min(0, inner[start] - outer[start]) + Math.max(0, inner[end] + 8 - outer[end]);
  picture.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

// The underline lies behind the text that Python checked, so it is hidden while the field holds another.
function alignUnderline(body) {
  const underline = body.querySelector(".ds-underline");
  if (underline) underline.hidden = underline.textContent !== underline.nextElementSibling.value;
}

export default { render };
