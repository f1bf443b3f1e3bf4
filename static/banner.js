// Keeps the banner true: an invite's questions, its end, and a view that another tab has changed.
import { el, plain, stored } from "./dom.js";

const READING_MILLISECONDS = 3000;
export const view = document.body.dataset.view;
const latest = stored("localStorage", "askme-view");

function replaceBanner(text, label) {
  document.querySelector(".banner")?.remove();
  document.querySelector(".masthead").before(el("aside", { class: "banner", "aria-label": "Your view" }, el("span", {}, text), plain(label, () => location.reload())));
}

export function heed(code) {
  if (code === "closed" && document.querySelector("[data-invite]")) replaceBanner("Your invite has ended.", "Go on without it");
  if (code === "view") replaceBanner("What you may see was changed in another tab.", "Reload");
}

/** Nothing if it has ended, or cannot be had just now. */
export async function ownInvite() {
  const response = await fetch("/api/invite", { headers: { "X-Askme-View": view } }).catch(() => null);
  const invite = await response?.json().catch(() => null);
  heed(invite?.code);
  return response?.ok ? invite : null;
}

export async function showTurnsLeft() {
  const counter = document.querySelector("[data-turns-left]");
  const left = counter && (await ownInvite())?.turns_left;
  if (Number.isInteger(left)) counter.textContent = `${left} question${left === 1 ? "" : "s"} left`;
}

/** A mail scanner may run a page's scripts too, but it does not stay to read. */
export function noticePerson() {
  const told = stored("sessionStorage", `askme-opened:${view}`);
  if (!document.querySelector("[data-invite]") || told.get()) return;
  const stayed = new Promise((resolve) => setTimeout(resolve, READING_MILLISECONDS));
  const touched = new Promise((resolve) => {
    for (const kind of ["pointermove", "pointerdown", "keydown", "wheel"]) addEventListener(kind, (event) => event.isTrusted && resolve(), { passive: true });
  });
  Promise.all([stayed, touched]).then(() => fetch("/api/invite/opened", { method: "POST" })).then(() => told.set("yes"), () => {});
}

/** A page with a form of the console is not reloaded, which would lose what was typed. */
export function followOtherTabs() {
  latest.set(view);
  const compare = () => {
    if ((latest.get() ?? view) === view) return;
    if (document.querySelector("main form[method=post]")) heed("view");
    else location.reload();
  };
  addEventListener("storage", (event) => event.key === "askme-view" && compare());
  addEventListener("pageshow", (event) => event.persisted && compare());
}
