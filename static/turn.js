// One question and its answer, as it arrives or as it was stored.
import { chip, el, plain } from "./dom.js";

const FALLBACKS = {
  provider: "The AI isn't available right now, so this is quoted from the notes.",
  budget: "The AI has used up today's allowance, so this is quoted from the notes.",
  unsupported: "The AI's wording didn't match the notes, so they are quoted instead.",
  own_key: "Your key didn't work, so this is quoted from the notes.",
  own_provider: "Your provider is busy or down just now, so this is quoted from the notes.",
  loading: "The site has only just started, so this is quoted from the notes.",
  private: "No role can read this, so it is quoted and was not sent to the AI.",
  changed: "The notes changed while this was being answered, so they are quoted instead.",
};

export class TurnView {
  constructor(chat, question) {
    Object.assign(this, { chat, question });
    this.reply = el("div", { class: "reply" });
    this.status = el("p", { class: "status" }, "Asking");
    this.cards = el("div");
    const asked = el("p", { class: "asked", tabindex: question.length > 200 && 0 }, question);
    this.node = el("div", { class: "turn", "aria-busy": "true" }, asked, this.reply, this.status, this.cards);
  }

  /** For a question that was asked on a note's page, and is shown elsewhere. */
  sayWhere({ url, title }) {
    this.reply.before(el("p", { class: "fine" }, "Asked on ", this.link(url, title)));
  }

  link(url, ...label) {
    const { origin } = this.chat.client;
    return el("a", { href: origin + url, target: origin ? "_blank" : null }, ...label);
  }

  /** `html` is rendered by the server, from checked Markdown with raw HTML switched off. */
  handle(event, data) {
    if (event === "acknowledgment") this.id = data.turn;
    else if (event === "progress") this.status.textContent = data.label;
    else if (event === "card") this.card(data);
    else if (event === "text") this.piece(data);
    else this.close(event, data);
  }

  /** Follows the answer down the page, unless the visitor has scrolled away from its end. */
  keepingInSight(change) {
    const { top } = this.status.getBoundingClientRect();
    change();
    if (top > 0 && top < innerHeight && this.status.isConnected) this.status.scrollIntoView({ block: "nearest" });
  }

  piece({ text, html }) {
    const added = el("div");
    added.innerHTML = html;
    const [last, first] = [this.reply.lastElementChild, added.firstElementChild];
    const continues = last && first && last.tagName === first.tagName && (first.tagName !== "P" || !this.broke);
    if (continues) last.append(" ", ...first.childNodes);
    this.reply.append(...[...added.children].slice(continues ? 1 : 0));
    this.broke = text.endsWith("\n");
  }

  card({ uri, data }) {
    if (uri.endsWith("/proposal")) return this.chat.showProposal(data);
    const entries = data.hits ?? data.notes;
    if (!entries?.length) return;
    const summary = `${data.hits ? "Looked at" : "Listed"} ${entries.length} note${entries.length === 1 ? "" : "s"}`;
    const items = entries.map((entry) => el("li", {}, this.link(entry.url, entry.title)));
    this.cards.append(el("details", { class: "hits" }, el("summary", {}, summary), el("ul", {}, items)));
  }

  close(type, data) {
    this.status.remove();
    this.node.removeAttribute("aria-busy");
    this.reply.innerHTML = data.html ?? "";
    if (type === "answer") this.answer(data);
    else if (type === "question") this.add(el("p", { class: "options" }, data.options.map((text) => chip(text, () => this.chat.ask(text)))));
    else this.fail(data.detail ?? data.content, data.code ?? type);
  }

  add(...nodes) {
    this.cards.before(...nodes);
  }

  fail(detail, code) {
    this.isDeleted = code === "deleted";
    const { contact, actions } = this.chat.options;
    const reach = contact && el("a", { href: contact }, "Get in touch");
    const reload = (label) => plain(label, () => location.reload());
    const steps = { quota: reach, withheld: reach, closed: reload("Go on without it"), view: reload("Reload") };
    const next = code in steps ? steps[code] : plain("Ask again", () => this.chat.ask(this.question));
    this.add(el("p", { class: "notice failed" }, detail, next));
    if (code === "quota" && actions.message) this.chat.propose("message");
  }

  answer({ citations, nearest, abstained, uncertain, unchecked, cut_short, fallback, mode, recap, fit, vote }) {
    this.cited = citations.map((citation) => citation.path);
    const quoted = mode === "quote";
    this.isWorded = !quoted;
    const looks = { quoted, silent: abstained, near: uncertain, sure: !abstained && !uncertain };
    for (const [name, applies] of Object.entries(looks)) this.reply.classList.toggle(name, Boolean(applies));
    for (const marker of this.reply.querySelectorAll("sup[data-cite]")) {
      const citation = citations[marker.dataset.cite - 1];
      const attributes = { type: "button", class: "cite", "aria-expanded": "false", "aria-label": `Source ${citation.n}: ${citation.title}` };
      marker.replaceChildren(el("button", { ...attributes, onclick: (click) => this.quote(click.currentTarget, citation) }, citation.n));
    }
    const isReport = fit?.length > 0;
    const doubt = unchecked ? "only its words were matched against the notes. Open the sources to be sure." : "the notes may not quite cover your question.";
    const notices = [FALLBACKS[fallback], uncertain && !quoted && `This answer is uncertain: ${doubt}`, cut_short && "The answer was cut short here."];
    this.add(...notices.filter(Boolean).map((text) => el("p", { class: "notice" }, text)));
    const notes = citations.length ? citations.filter((c) => c === citations.find((first) => first.path === c.path)) : nearest;
    const lead = citations.length ? "Read in" : abstained ? "Nearest notes" : "Start with";
    if (notes.length && !isReport) this.add(el("p", { class: "sources" }, el("span", {}, lead), notes.map((note) => this.link(note.url, note.title))));
    if (abstained && !isReport) this.offerOthers();
    if (citations.length) this.add(this.votes(vote));
    if (this.chat.options.csrf && !isReport && !recap) this.add(this.corrections(citations.length > 0, abstained, uncertain));
    const { origin, id } = this.chat.client;
    if (isReport && !origin) this.add(el("p", { class: "sources" }, this.link(`/conversations/${id}/fit/${this.id}`, "Open this report to print, save or forward")));
    if (recap && !origin) this.add(el("p", { class: "sources" }, this.link(`/conversations/${id}/recap`, "Open this recap to print or save")));
  }

  /** Questions that do have an answer, and a way to ask the owner instead. */
  offerOthers() {
    const { starters, actions } = this.chat.options;
    const chips = starters.filter((text) => text !== this.question).slice(0, 3).map((text) => chip(text, () => this.chat.ask(text)));
    if (actions.message) chips.push(plain("Leave this as a message", () => this.chat.propose("message")));
    if (chips.length) this.add(el("p", { class: "options" }, chips));
  }

  /** For the owner, whoever they are viewing the site as. */
  corrections(cites, abstained, uncertain) {
    const page = `/admin/correct/${this.id}`;
    const right = plain("This is right", async () => {
      const body = new URLSearchParams({ csrf: this.chat.options.csrf });
      const response = await fetch(`${page}/right`, { method: "POST", body }).catch(() => null);
      const isKept = response?.ok && response.url.includes("/admin/conversations/");
      if (isKept) right.replaceWith(this.link("/admin/corrections", "Kept as right"));
      else location.assign(page);
    });
    const never = cites && this.link(page, "Never quote this for such a question");
    return el("p", { class: "chat-tools" }, (cites || abstained) && !uncertain && right, this.link(`${page}#instead`, "Use this instead"), never);
  }

  votes(given) {
    const { path } = this.chat.client;
    const failure = el("span", { role: "alert" });
    const buttons = [[1, "Helpful"], [-1, "Not helpful"]].map(([vote, label]) => {
      const onclick = async ({ target, detail }) => {
        if (detail > 1) return; // a double click is one vote
        const pressing = target.ariaPressed !== "true";
        try {
          await this.chat.client.request(`${path}/turns/${this.id}/vote`, { method: "POST", body: { vote: pressing ? vote : 0 } });
          for (const button of buttons) button.ariaPressed = button === target && pressing;
          failure.textContent = "";
        } catch (refusal) {
          failure.textContent = `Your vote was not saved. ${refusal.message}`;
        }
      };
      return el("button", { type: "button", "aria-pressed": String(given === vote), onclick }, label);
    });
    return el("p", { class: "votes" }, failure, buttons);
  }

  quote(button, { quote, html, title, url, speaker }) {
    const wasOpen = button.getAttribute("aria-expanded") === "true";
    this.reply.querySelector(".quotation")?.remove();
    for (const other of this.reply.querySelectorAll(".cite")) other.setAttribute("aria-expanded", other === button && !wasOpen);
    if (wasOpen) return;
    const panel = el("div", { class: "quotation" }, el("q", {}, quote), this.link(url, `Open in ${title}`, speaker && ` (quoting ${speaker})`));
    if (html) panel.firstChild.innerHTML = html;
    const item = button.closest("li");
    if (item) item.append(panel);
    else (button.closest("blockquote") ?? button.closest("p")).after(panel);
  }
}
