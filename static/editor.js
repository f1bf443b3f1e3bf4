// The note editor: a preview that follows the typing, and a warning before unsaved words are left behind.
import { stored } from "./dom.js";
import { addTools } from "./editor-tools.js";
import { fetchPage } from "./pending.js";

const PAUSE_MILLISECONDS = 600;

const isUnsaved = (form) => form.elements.text.value !== form.elements.text.defaultValue || "unsaved" in form.dataset;

/** Typed words outlast a save that never reaches the server. Their stamp goes with them, so they undo no later change. */
function keepDraft(form) {
  const { text, stamp } = form.elements;
  const memory = stored("sessionStorage", `askme-draft:${new URLSearchParams(location.search).get("file")}`);
  const draft = JSON.parse(memory.get());
  const notice = document.getElementById("_restored");
  if (!("unsaved" in form.dataset)) {
    memory.set("");
    if (draft && draft.text !== text.value) {
      text.value = draft.text;
      stamp.value = draft.stamp;
      notice.hidden = false;
    }
  }
  notice.querySelector("button").addEventListener("click", () => {
    text.value = text.defaultValue;
    memory.set("");
    location.reload();
  });
  text.addEventListener("input", () => memory.set(isUnsaved(form) && JSON.stringify({ text: text.value, stamp: stamp.value })));
}

function enliven(form) {
  const text = form.elements.text;
  const toggle = form.elements.preview;
  let [timer, latest, isSaving] = [0, 0, false];

  async function preview() {
    const mine = ++latest;
    const body = new URLSearchParams([...new FormData(form), ["preview", "yes"]]);
    const fresh = (await fetchPage(location.href, { method: "POST", body }))?.getElementById("_preview");
    if (mine !== latest || !fresh) return;
    const old = document.getElementById("_preview");
    const { scrollTop } = old;
    old.replaceWith(fresh);
    fresh.scrollTop = scrollTop;
    settle();
  }

  function soon() {
    clearTimeout(timer);
    timer = setTimeout(preview, PAUSE_MILLISECONDS);
  }

  function settle() {
    const shown = document.getElementById("_preview");
    if (shown.dataset.accent) shown.style.setProperty("--brand", `#${shown.dataset.accent}`);
    if (shown.querySelector("[data-pending]")) soon();
  }

  form.dataset.showing = "text";
  form.addEventListener("input", soon);
  text.addEventListener("input", () => document.querySelector(".meta [role=status]")?.remove());
  form.addEventListener("input", () => (document.getElementById("_changed").hidden = !isUnsaved(form)));
  form.addEventListener("submit", () => (isSaving = true));
  toggle.addEventListener("click", (event) => {
    event.preventDefault();
    [form.dataset.showing, toggle.textContent] = form.dataset.showing === "text" ? ["preview", "Write"] : ["text", "Preview"];
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  addEventListener("beforeunload", (event) => !isSaving && isUnsaved(form) && event.preventDefault());
  keepDraft(form);
  addTools(form);
  settle();
  // A draft that was given back, or words typed before this script arrived, count as typed now.
  if (text.value !== text.defaultValue) text.dispatchEvent(new Event("input", { bubbles: true }));
}

enliven(document.querySelector("[data-editor]"));
