// The question box and its conversation.
import { el, plain } from "./dom.js";
import { proposalCard } from "./proposal.js";
import { TurnView } from "./turn.js";

export class Chat {
  constructor(root, client, options) {
    Object.assign(this, { client, options });
    this.turns = root.querySelector(".turns");
    this.form = root.querySelector(".ask");
    this.input = this.form.querySelector("textarea");
    this.button = this.form.querySelector("button");
    this.form.noValidate = true;
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.current) this.stop();
      else this.ask(this.input.value);
    });
    this.input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.ask(this.input.value);
    });
    for (const starter of root.querySelectorAll(".starters .chip")) {
      starter.addEventListener("click", (event) => {
        event.preventDefault();
        this.ask(starter.textContent);
      });
    }
    const later = [
      plain("Summarise", () => this.ask("Summarise this conversation")),
      plain("New conversation", () => this.reset()),
      plain("Delete this conversation", () => this.erase()),
    ];
    for (const button of later) button.classList.add("later");
    const actions = Object.entries(options.actions).map(([action, title]) => plain(title, () => this.propose(action)));
    this.tools = el("p", { class: "chat-tools" }, actions, later);
    this.slot = el("div", { "aria-live": "polite" });
    this.form.before(this.slot);
    root.querySelector(".fine").before(this.tools);
    this.restored = this.restore();
    root.dataset.ready = "";
  }

  /** A note's page shows only what was asked about that note. */
  async restore() {
    const { turns, running, proposal } = await this.client.history();
    const belongs = (turn) => !this.options.about || turn.about === this.options.about;
    for (const turn of turns.filter(belongs)) Object.assign(this.show(turn.question), { id: turn.id }).close(turn.type, turn);
    if (proposal) this.showProposal(proposal);
    if (running && belongs(running)) this.run(running.question, (onEvent) => this.client.follow(running.id, onEvent));
  }

  show(question) {
    const view = new TurnView(this, question);
    this.turns.append(view.node);
    return view;
  }

  async ask(text) {
    await this.restored;
    const question = text.trim();
    if (this.current || !question) return this.input.focus();
    if (text === this.input.value) this.input.value = "";
    const view = await this.run(question, (onEvent) => this.client.ask({ question, about: this.options.about || null, own_key: this.ownKey }, onEvent));
    if (!view.id && !this.input.value) this.input.value = question; // it was refused, so the words are given back
  }

  async run(question, stream) {
    const view = (this.current = this.show(question));
    this.button.textContent = "Stop";
    view.node.scrollIntoView({ block: "nearest" });
    try {
      await stream((event, data) => view.handle(event, data));
    } catch (refusal) {
      view.close("error", { detail: refusal.message, code: refusal.code });
    }
    this.current = null;
    this.button.textContent = "Ask";
    (view.node.offsetHeight > innerHeight - 150 ? view.node : this.form).scrollIntoView({ block: "nearest" });
    this.options.onTurn?.();
    return view;
  }

  stop() {
    if (this.current.id) this.client.post(`/turns/${this.current.id}/stop`).catch(() => {});
  }

  complain(refusal) {
    this.slot.replaceChildren(el("p", { class: "notice failed" }, refusal.message));
  }

  showProposal(card) {
    this.slot.replaceChildren(proposalCard(this, card));
  }

  async propose(action) {
    try {
      this.showProposal(await this.client.post("/proposals", { action }));
      this.slot.querySelector("input, select").focus();
    } catch (refusal) {
      this.complain(refusal);
    }
  }

  async erase() {
    if (!confirm("Delete this conversation for good? A message that you already left stays in the owner's inbox.")) return;
    await this.client.post("", null, "DELETE").then(() => this.reset(), (refusal) => this.complain(refusal));
  }

  reset() {
    if (this.current) return;
    this.client.forget();
    this.turns.replaceChildren();
    this.slot.replaceChildren();
    this.input.focus();
  }
}
