// Search as you type. "/" or Ctrl-K goes to the box; the arrows, Enter and Escape work the list.
import { el } from "./dom.js";

export function searchAsYouType(form) {
  const input = form.querySelector("input");
  const list = el("div", { class: "suggestions", id: "_suggestions", role: "listbox", "aria-label": "Matching notes", hidden: true });
  form.append(list);
  const roles = { role: "combobox", "aria-controls": list.id, "aria-autocomplete": "list", "aria-expanded": "false" };
  for (const [name, value] of Object.entries(roles)) input.setAttribute(name, value);
  let [chosen, timer, request] = [-1];

  function choose(index) {
    chosen = index;
    [...list.children].forEach((option, place) => option.setAttribute("aria-selected", place === index));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
  }

  function show(options) {
    list.replaceChildren(...options);
    list.hidden = !options.length;
    input.setAttribute("aria-expanded", !list.hidden);
    choose(-1);
  }

  function option(hit, index) {
    const [title, snippet] = [el("b"), el("small")];
    title.innerHTML = hit.title; // escaped by the server, which adds only <mark>
    snippet.innerHTML = hit.snippet;
    return el("a", { href: hit.url, role: "option", id: `_suggestion-${index}`, tabindex: -1 }, title, snippet);
  }

  function cancel() {
    clearTimeout(timer);
    request?.abort();
  }

  async function search() {
    request = new AbortController();
    try {
      const response = await fetch(`/api/search?q=${encodeURIComponent(input.value)}`, { signal: request.signal });
      show(response.ok ? (await response.json()).map(option) : []);
    } catch {
      // Overtaken by the next key, or offline. Enter still opens the search page.
    }
  }

  function close() {
    cancel();
    show([]);
  }

  input.addEventListener("input", () => {
    cancel();
    if (input.value.trim()) timer = setTimeout(search, 80);
    else show([]);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const places = list.children.length + 1;
    if (step) choose(((chosen + 1 + step + places) % places) - 1);
    else if (event.key === "Enter" && chosen >= 0) list.children[chosen].click();
    else if (event.key === "Escape" && !list.hidden) close();
    else return;
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the box keeps the focus
  input.addEventListener("blur", close);
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input, textarea, select");
    if ((event.key === "/" && !typing) || (event.key === "k" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      input.focus();
    }
  });
}
