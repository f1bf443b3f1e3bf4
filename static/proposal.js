// A card that says exactly what will happen, and does it only when its button is pressed.
import { el, field, plain } from "./dom.js";

export function proposalCard(chat, { id, action, title, promise, slots }) {
  const { client } = chat;
  const problem = el("p", { class: "notice failed", role: "alert", hidden: true });
  const noTimes = action === "call" && !slots.length;
  const message = el("textarea", { name: "message", rows: 3, maxlength: 5000, required: action === "message" });
  const fields = [
    action === "call" && slotPicker(slots),
    el(
      "div",
      { class: "row" },
      field("Your name", el("input", { name: "name", autocomplete: "name", maxlength: 100, value: chat.visitorName })),
      field("Your email", el("input", { name: "email", type: "email", autocomplete: "email", required: true })),
    ),
    field({ message: "Your message", access: "Who you are, and what you are looking for", call: "What it is about" }[action], message),
  ];
  const send = el("button", { class: "primary", disabled: noTimes }, "Confirm");
  const dismiss = plain("Not now", () => client.post(`/proposals/${id}`, null, "DELETE").finally(() => form.remove()));

  async function onsubmit(event) {
    event.preventDefault();
    try {
      const { detail, url } = await client.post(`/proposals/${id}/confirm`, Object.fromEntries(new FormData(form)));
      const more = url && el("a", { href: client.origin + url }, "Calendar file and cancelling");
      form.replaceWith(el("p", { class: "panel" }, detail, " ", more));
    } catch (refusal) {
      problem.replaceChildren(refusal.message, refusal.code === "conflict" ? plain("Start again", () => chat.propose(action)) : "");
      problem.hidden = false;
    }
  }

  const heading = [el("p", { class: "panel-title" }, title), el("p", { class: "fine" }, noTimes ? "No times are free just now." : promise)];
  const form = el("form", { class: "panel", "aria-label": title, onsubmit }, heading, fields, problem, el("p", { class: "row" }, send, dismiss));
  return form;
}

/** The server gives instants. The browser shows them in the visitor's own zone. */
function slotPicker(slots) {
  const day = new Intl.DateTimeFormat(undefined, { weekday: "long", day: "numeric", month: "long" });
  const time = new Intl.DateTimeFormat(undefined, { weekday: "short", day: "numeric", month: "short", hour: "numeric", minute: "2-digit", timeZoneName: "short" });
  const groups = [...Map.groupBy(slots, (slot) => day.format(new Date(slot)))].map(([label, starts]) =>
    el("optgroup", { label }, starts.map((value) => el("option", { value }, time.format(new Date(value))))),
  );
  return field(`Time, in ${time.resolvedOptions().timeZone}`, el("select", { name: "slot", required: true }, groups));
}
