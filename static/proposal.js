// A card that says exactly what will happen, and does it only when its button is pressed.
import { receipt } from "./belongings.js";
import { el, field, labelOf, limited, MOMENT, plain } from "./dom.js";

const MESSAGE_CHARACTERS = 5000;
const FIELD_CHARACTERS = 1000;

export function proposalCard(chat, card) {
  const { client, typed } = chat;
  const { id, action, title, promise } = card;
  const problem = el("p", { class: "notice failed", role: "alert", hidden: true });
  const noTimes = card.has_slot && !card.slots.length;
  const fields = card.fields ? el("div", { class: "row" }, card.fields.map((one) => ownField(one, action, typed))) : messageFields(card, chat);
  const send = el("button", { class: "primary", disabled: noTimes }, "Confirm");
  const remove = () => form.remove();
  const dismiss = plain("Not now", () => client.post(`/proposals/${id}`, null, "DELETE").then(remove, remove));

  function startAnew() {
    chat.reset();
    chat.propose(action);
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (send.textContent === "Sending") return;
    try {
      const values = Object.fromEntries(new FormData(form));
      send.textContent = "Sending";
      form.ariaBusy = "true";
      const stored = await client.post(`/proposals/${id}/confirm`, card.fields ? { fields: values } : { ...values, timezone: MOMENT.resolvedOptions().timeZone });
      if (!card.fields) for (const sent of ["message", "slot"]) typed.set(sent, "");
      form.replaceWith(el("p", { class: "panel card receipt", "data-id": stored.id }, receipt(stored, client.origin)));
      chat.belongings.refresh();
    } catch (refusal) {
      send.textContent = "Confirm";
      form.ariaBusy = "false";
      const isStale = refusal.code === "conflict" || refusal.status === 404;
      problem.replaceChildren(refusal.message, isStale ? plain("Start again", () => chat.propose(action)) : "");
      if (refusal.code === "full") problem.append(plain("Go on in a new conversation", startAnew));
      problem.hidden = false;
    }
  }

  const heading = [el("p", { class: "panel-title" }, title), el("p", { class: "fine" }, noTimes ? "No times are free just now." : promise)];
  const form = el("form", { class: "panel card", "aria-label": title, onsubmit }, heading, fields, problem, el("p", { class: "row" }, send, dismiss));
  return form;
}

function messageFields({ has_slot, slots, message_label, needs_message }, { typed, visitorName }) {
  return [
    has_slot && slotPicker(slots, typed),
    el(
      "div",
      { class: "row" },
      field("Your name", typed.follow(el("input", { name: "name", autocomplete: "name", maxlength: 100, value: visitorName }))),
      field("Your email", typed.follow(el("input", { name: "email", type: "email", autocomplete: "email", required: true }))),
    ),
    field(message_label, limited(typed.follow(el("textarea", { name: "message", rows: 3, required: needs_message })), MESSAGE_CHARACTERS)),
  ];
}

/** A field of a connected action. A model's suggestion is only where it starts. */
function ownField({ name, kind, choices, value }, action, typed) {
  const options = ["", ...choices].map((choice) => el("option", { value: choice }, choice || "Choose…"));
  const control = choices.length ? el("select", { name, required: true }, options) : el("input", { name, type: kind, step: "any", required: true });
  if (value !== null) typed.set(`${action} ${name}`, String(value));
  return field(labelOf(name), limited(typed.follow(control, `${action} ${name}`), FIELD_CHARACTERS));
}

/** The server gives instants. The browser shows them in the visitor's own zone. */
function slotPicker(slots, typed) {
  const day = new Intl.DateTimeFormat(undefined, { weekday: "long", day: "numeric", month: "long" });
  const groups = [...Map.groupBy(slots, (slot) => day.format(new Date(slot)))].map(([label, starts]) =>
    el("optgroup", { label }, starts.map((value) => el("option", { value }, MOMENT.format(new Date(value))))),
  );
  return field(`Time, in ${MOMENT.resolvedOptions().timeZone}`, typed.follow(el("select", { name: "slot", required: true }, groups)));
}
