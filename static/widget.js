// <askme-chat> and <askme-notes>. The server joins this with the modules above it, and defines STYLES.
import { Chat } from "./chat.js";
import { Client } from "./client.js";
import { el, stored } from "./dom.js";

const script = document.currentScript;
const site = new URL(script.src).origin;
const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLES);
const tabToken = stored("sessionStorage", `askme-tab:${site}`);
const keptToken = stored("localStorage", `askme-tab:${site}`);
const tab = { get: () => tabToken.get() ?? keptToken.get(), set: tabToken.set };

/** The token outlasts its tab only while it is the way back to a call. */
function keepForCalls(client, isComing) {
  if (isComing) keptToken.set(client.token);
  else if (keptToken.get() === client.token) keptToken.set("");
}

/** Goes dark only on a dark page, which is one whose text is light. */
function matchHost(element, box) {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  pen.fillStyle = getComputedStyle(element.parentElement ?? element).color;
  pen.fillRect(0, 0, 1, 1);
  const [red, green, blue] = pen.getImageData(0, 0, 1, 1).data;
  box.style.colorScheme = 0.3 * red + 0.59 * green + 0.11 * blue > 140 ? "dark" : "light";
}

/** The host cannot see that a key is typed in a field here, and would take it for one of its shortcuts. */
function keepKeys(element, root) {
  const isTyped = (event) => event.target === element && root.activeElement?.matches("input, textarea, select");
  for (const kind of ["keydown", "keypress", "keyup"]) {
    addEventListener(kind, (event) => isTyped(event) && event.key !== "Enter" && event.stopImmediatePropagation(), true);
    root.addEventListener(kind, (event) => event.target.matches("input, textarea, select") && event.stopPropagation());
  }
}

function define(name, draw) {
  class Element extends HTMLElement {
    #root;

    connectedCallback() {
      if (this.#root) return;
      this.#root = this.attachShadow({ mode: "closed" });
      this.#root.adoptedStyleSheets = [sheet];
      const client = new Client(site, stored("sessionStorage", `askme:${site}`), { tab });
      const box = this.#root.appendChild(el("div", { class: "widget" }));
      const match = () => matchHost(this, box);
      match();
      matchMedia("(prefers-color-scheme: dark)").addEventListener("change", match);
      for (const outer of [document.documentElement, document.body]) new MutationObserver(match).observe(outer, { attributes: true });
      keepKeys(this, this.#root);
      draw(box, client, this).catch((refusal) => {
        box.append(el("a", { href: site }, "Open my notes"));
        console.warn(refusal.status ? `askme: <${name}> was refused. ${refusal.message}` : `askme: ${site} cannot be reached, or ${location.origin} is not in its widget_origins.`);
      });
    }
  }
  if (!customElements.get(name)) customElements.define(name, Element);
}

define("askme-chat", async (box, client) => {
  const setup = await client.get("/api/chat");
  const input = el("textarea", { rows: 1, "aria-label": "Your question", placeholder: "Ask me anything" });
  box.classList.add("chat");
  box.append(
    el("div", { class: "turns", role: "log" }),
    el("form", { class: "ask" }, input, el("button", {}, "Ask")),
    el("p", { class: "starters" }, setup.starters.map((text) => el("button", { class: "chip" }, text))),
    el("p", { class: "fine" }, setup.notice),
  );
  const contact = setup.contact && new URL(setup.contact, site).href;
  new Chat(box, client, { ...setup, contact, onCalls: (isComing) => keepForCalls(client, isComing) });
});

define("askme-notes", async (box, client, element) => {
  const given = ["subtree", "sort", "limit"].filter((name) => element.hasAttribute(name));
  const query = new URLSearchParams(given.map((name) => [name, element.getAttribute(name)]));
  const notes = await client.get(`/api/notes?${query}`);
  const item = ({ url, title, date, excerpt }) => el("li", {}, el("a", { href: site + url }, title), " ", el("span", { class: "fine" }, date), el("div", {}, excerpt));
  box.append(el("ul", { class: "notes" }, notes.map(item)));
});

// The script tag alone is enough: with neither element on the page, the chat takes its place.
function placeChat() {
  if (document.querySelector("askme-chat, askme-notes")) return;
  if (document.body.contains(script)) script.after(el("askme-chat"));
  else document.body.append(el("askme-chat"));
}
if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", placeChat);
else placeChat();
