// The note editor: a preview that follows the typing, and a warning before unsaved words are left behind.
import { fetchPage } from "./pending.js";

const PAUSE_MILLISECONDS = 600;

export function enliven(form) {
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
  addEventListener("beforeunload", (event) => !isSaving && (text.value !== text.defaultValue || "unsaved" in form.dataset) && event.preventDefault());
  settle();
}
