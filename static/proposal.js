// A card that says exactly what will happen, and does it only when its button is pressed.
import { receipt } from "./belongings.js";
import { el, field, MOMENT, plain } from "./dom.js";

export function proposalCard(chat, { id, action, title, promise, slots }) {
  const { client, typed } = chat;
  const problem = el("p", { class: "notice failed", role: "alert", hidden: true });
  const noTimes = action === "call" && !slots.length;
  const message = typed.follow(el("textarea", { name: "message", rows: 3, maxlength: 5000, required: action === "message" }));
  const fields = [
    action === "call" && slotPicker(slots),
    el(
      "div",
      { class: "row" },
      field("Your name", typed.follow(el("input", { name: "name", autocomplete: "name", maxlength: 100, value: chat.visitorName }))),
      field("Your email", typed.follow(el("input", { name: "email", type: "email", autocomplete: "email", required: true }))),
    ),
    field({ message: "Your message", access: "Who you are, and what you are looking for", call: "What it is about" }[action], message),
  ];
  const send = el("button", { class: "primary", disabled: noTimes }, "Confirm");
  const remove = () => form.remove();
  const dismiss = plain("Not now", () => client.post(`/proposals/${id}`, null, "DELETE").then(remove, remove));

  async function onsubmit(event) {
    event.preventDefault();
    try {
      const stored = await client.post(`/proposals/${id}/confirm`, Object.fromEntries(new FormData(form)));
      typed.set("message", "");
      form.replaceWith(el("p", { class: "panel card receipt", "data-id": stored.id }, receipt(stored, client.origin)));
      chat.belongings.refresh();
    } catch (refusal) {
      const isStale = refusal.code === "conflict" || refusal.status === 404;
      problem.replaceChildren(refusal.message, isStale ? plain("Start again", () => chat.propose(action)) : "");
      problem.hidden = false;
    }
  }

  const heading = [el("p", { class: "panel-title" }, title), el("p", { class: "fine" }, noTimes ? "No times are free just now." : promise)];
  const form = el("form", { class: "panel card", "aria-label": title, onsubmit }, heading, fields, problem, el("p", { class: "row" }, send, dismiss));
  return form;
}

/** The server gives instants. The browser shows them in the visitor's own zone. */
function slotPicker(slots) {
  const day = new Intl.DateTimeFormat(undefined, { weekday: "long", day: "numeric", month: "long" });
  const groups = [...Map.groupBy(slots, (slot) => day.format(new Date(slot)))].map(([label, starts]) =>
    el("optgroup", { label }, starts.map((value) => el("option", { value }, MOMENT.format(new Date(value))))),
  );
  return field(`Time, in ${MOMENT.resolvedOptions().timeZone}`, el("select", { name: "slot", required: true }, groups));
}
