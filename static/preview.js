// A note's title and opening, while a link to it is hovered or focused.
import { el } from "./dom.js";

export function previewLinks() {
  let [timer, shown, current] = [];

  function hide() {
    clearTimeout(timer);
    shown?.remove();
    current = null;
  }

  async function show(link) {
    const response = await fetch(`/api/preview?url=${encodeURIComponent(link.pathname + link.hash)}`);
    if (!response.ok) return;
    const { title, html } = await response.json();
    if (link !== current) return;
    shown = el("div", { class: "preview", role: "tooltip" }, el("b", {}, title), el("p"));
    shown.lastChild.innerHTML = html;
    document.querySelector("main").append(shown);
    const box = link.getBoundingClientRect();
    const below = box.bottom + shown.offsetHeight + 16 < innerHeight;
    shown.style.left = `${Math.max(8, Math.min(box.left, innerWidth - shown.offsetWidth - 24)) + scrollX}px`;
    shown.style.top = `${(below ? box.bottom + 6 : box.top - shown.offsetHeight - 6) + scrollY}px`;
  }

  function consider(event) {
    const link = event.target.closest?.("a.internal");
    if (link === current || shown?.contains(event.target)) return;
    hide();
    if (!link || event.pointerType === "touch" || link.pathname === location.pathname) return;
    if (!/^\/(wiki|writings|output)\//.test(link.pathname)) return;
    current = link;
    timer = setTimeout(() => show(link).catch(hide), 300);
  }

  document.addEventListener("pointerover", consider);
  document.addEventListener("focusin", consider);
  document.addEventListener("keydown", (event) => event.key === "Escape" && hide());
}
