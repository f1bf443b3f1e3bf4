// What a visitor has left here: their calls, requests and messages, and their other conversations.
import { el, labelOf, MOMENT, plain } from "./dom.js";

const QUEUED_MILLISECONDS = 4000;

/** It shows what the server says that it has stored. */
export function receipt({ title, slot, created, detail, url, email, message, fields, result }, origin) {
  const lines = (values) => Object.entries(values).map(([name, value]) => `${labelOf(name)}: ${value}`).join("\n");
  return [
    el("b", {}, slot ? `${title} on ${MOMENT.format(new Date(slot))}` : `${title}, ${MOMENT.format(new Date(created))}`),
    el("span", {}, detail, " ", url && el("a", { href: origin + url, target: origin ? "_blank" : null }, "Calendar file and cancelling")),
    el("span", { class: "result" }, lines(result)),
    el("span", { class: "sent" }, lines(fields) || (email && `From ${email}`), message && `: “${message}”`),
  ];
}

export class Belongings {
  constructor(chat) {
    this.chat = chat;
    this.requests = el("details", { class: "own", hidden: true });
    this.conversations = el("details", { class: "own", hidden: true });
    this.node = el("div", {}, this.requests, this.conversations);
  }

  async refresh() {
    const { client, options, slot } = this.chat;
    const list = (path) => client.get(path).catch(() => null);
    const [requests, conversations] = await Promise.all([list("/api/requests"), options.about ? [] : list("/api/conversations")]);
    clearTimeout(this.timer);
    if (requests) this.isWaiting = requests.some((one) => one.state === "queued");
    if (this.isWaiting) this.timer = setTimeout(() => this.refresh(), QUEUED_MILLISECONDS);
    if (!requests || !conversations) return; // what is shown stays
    const shown = slot.querySelector(".receipt");
    const others = requests.filter((one) => one.id !== shown?.dataset.id);
    const now = requests.find((one) => one.id === shown?.dataset.id);
    if (now && !shown.textContent.includes(now.detail)) shown.replaceChildren(...receipt(now, client.origin));
    fill(this.requests, "Your calls and requests", others.map((one) => el("li", { class: "receipt" }, receipt(one, client.origin))));
    fill(this.conversations, "Earlier conversations", conversations.filter((one) => one.turns && one.id !== client.id).map((one) => this.row(one)));
    const isComing = (one) => new Date(one.slot) > Date.now() && ["requested", "booked"].includes(one.state);
    if (!options.about && others.some(isComing)) this.requests.open = true;
    options.onCalls?.(requests.some(isComing));
  }

  row({ id, question, turns, last, open, view }) {
    const { chat } = this;
    const erased = () => {
      chat.say("That conversation was deleted.");
      return this.refresh();
    };
    const erase = () => confirm("Delete that conversation for good?") && chat.attempt(chat.client.erase(id).then(erased));
    const title = open ? plain(question.length > 90 ? `${question.slice(0, 88)}…` : question, () => chat.open(id, view === (chat.client.view ?? view))) : "Under another invite, or one that has ended";
    return el("li", {}, title, el("span", { class: "sent" }, `${turns} question${turns === 1 ? "" : "s"}, ${MOMENT.format(new Date(last))} `, plain("Delete", erase)));
  }
}

function fill(details, label, items) {
  details.hidden = !items.length;
  details.replaceChildren(el("summary", {}, `${label} (${items.length})`), el("ul", {}, items));
}
