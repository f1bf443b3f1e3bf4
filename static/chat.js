// The question box and its conversation.
import { Belongings } from "./belongings.js";
import { el, keptFields, plain } from "./dom.js";
import { proposalCard } from "./proposal.js";
import { TurnView } from "./turn.js";

const SUGGESTIONS = 3;

export class Chat {
  constructor(root, client, options) {
    Object.assign(this, { client, options, views: [] });
    this.turns = root.querySelector(".turns");
    this.form = root.querySelector(".ask");
    this.notice = root.querySelector(".fine");
    this.input = this.form.querySelector("textarea");
    this.button = this.form.querySelector("button");
    this.typed = keptFields(`askme-typed:${client.origin}`);
    this.draft = `question ${options.about ?? ""}`;
    this.typed.follow(this.input, this.draft);
    this.listen(root);
    client.onLeft = () => this.dropFinished();
    const later = [
      (this.summarise = plain("Summarise", () => this.ask("Summarise this conversation"))),
      plain("New conversation", () => this.reset()),
      plain(options.about ? "Delete these questions" : "Delete this conversation", () => this.erase()),
    ];
    for (const button of later) button.classList.add("later");
    const actions = Object.entries(options.actions).map(([action, title]) => plain(title, () => this.propose(action)));
    this.tools = el("p", { class: "chat-tools" }, actions, later);
    this.slot = el("div", { "aria-live": "polite" });
    this.problem = el("p", { class: "notice failed", role: "alert", hidden: true });
    this.belongings = new Belongings(this);
    this.form.before(this.slot);
    this.notice.before(this.problem, this.tools, this.belongings.node);
    this.restored = this.restore();
    root.dataset.ready = "";
  }

  listen(root) {
    this.form.noValidate = true;
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (!this.current) this.ask(this.input.value);
    });
    this.button.addEventListener("click", (event) => {
      if (!this.current) return;
      event.preventDefault();
      if (event.detail < 2) this.stop(); // the second half of a double click on Ask is no Stop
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
  }

  /** A note's page shows only what was asked about that note. */
  async restore() {
    const mine = (this.views = []);
    this.turns.replaceChildren();
    this.summarise.hidden = !this.client.isOfThisView;
    const { turns, running, proposal } = await this.client.history();
    if (this.views !== mine) return; // a later one has taken over
    const belongs = (turn) => !this.options.about || turn.about === this.options.about;
    for (const turn of turns.filter(belongs)) {
      const view = Object.assign(this.show(turn.question), { id: turn.id });
      if (turn.asked_on && !this.options.about) view.sayWhere(turn.asked_on);
      view.close(turn.type, turn);
    }
    if (proposal) this.showProposal(proposal);
    this.suggest();
    if (running && belongs(running)) this.run(running.question, (onEvent) => this.client.follow(running.id, onEvent));
    this.sayWhoWrites();
    await this.belongings.refresh();
  }

  /** One that was begun under another view can be read, but a new question begins a new one. */
  open(id, isOfThisView) {
    if (this.current) return;
    this.client.use(id, isOfThisView);
    this.reload();
  }

  show(question) {
    const view = Object.assign(new TurnView(this, question), { asked: question });
    this.views.push(view);
    this.turns.append(view.node);
    return view;
  }

  /** Their conversation is gone or full, and a new one has begun. */
  dropFinished() {
    for (const view of this.views) if (view !== this.current) view.node.remove();
    this.views = this.views.filter((view) => view === this.current);
  }

  /** Under the last answer: approved questions that were not asked yet, with those on its own note first. */
  suggest() {
    this.turns.querySelector(".also")?.remove();
    const last = this.views.at(-1);
    if (!last?.cited?.length) return;
    const asked = this.views.map((view) => view.asked);
    const offered = Object.entries(this.options.also_ask ?? {}).filter(([question]) => !asked.includes(question));
    const isNear = ([, path]) => last.cited.includes(path);
    const chosen = [...offered.filter(isNear), ...offered.filter((one) => !isNear(one))].slice(0, SUGGESTIONS);
    const buttons = chosen.map(([question]) => plain(question, () => this.ask(question)));
    if (buttons.length) last.node.append(el("p", { class: "chat-tools also" }, "You could also ask:", buttons));
  }

  sayWhoWrites() {
    const isWorded = this.ownKey || this.views.some((view) => view.isWorded);
    this.notice.textContent = isWorded ? this.options.worded_notice : this.options.notice;
  }

  setDraft(text) {
    this.typed.set(this.draft, (this.input.value = text));
  }

  async ask(text) {
    if (!this.client.isOfThisView) this.reset();
    await this.restored;
    const question = text.trim();
    if (this.current || !question) return this.input.focus();
    if (text === this.input.value) this.setDraft("");
    const view = await this.run(question, (onEvent) => this.client.ask({ question, about: this.options.about || null, own_key: this.ownKey }, onEvent));
    if (!view.id && !this.input.value) this.setDraft(question); // it was refused, so the words are given back
  }

  async run(question, stream) {
    const view = (this.current = this.show(question));
    this.button.textContent = "Stop";
    this.problem.hidden = true;
    this.slot.querySelector("[role=status]")?.remove();
    this.foldCard();
    view.node.scrollIntoView({ block: "nearest" });
    try {
      await stream((event, data) => view.keepingInSight(() => view.handle(event, data)));
    } catch (refusal) {
      view.close("error", { detail: refusal.message, code: refusal.code });
    }
    this.current = null;
    this.button.textContent = "Ask";
    if (view.isDeleted) view.node.remove();
    else (view.node.offsetHeight > innerHeight - 150 ? view.node : this.form).scrollIntoView({ block: "nearest" });
    if (view.isDeleted && !this.erasing) this.reload(); // it was deleted in another tab
    this.suggest();
    this.sayWhoWrites();
    this.options.onTurn?.();
    return view;
  }

  stop() {
    if (this.current.id) this.attempt(this.client.post(`/turns/${this.current.id}/stop`));
  }

  /** Says so if it fails. What is on the page stays. */
  async attempt(work) {
    this.problem.hidden = true;
    try {
      await work;
    } catch (refusal) {
      Object.assign(this.problem, { textContent: refusal.message, hidden: false });
    }
  }

  showProposal(card) {
    const old = this.slot.querySelector(".card");
    old?.remove();
    this.card = card;
    this.slot.prepend(proposalCard(this, card));
    if (card.unasked) this.foldCard();
    if (old?.matches(".receipt")) this.belongings.refresh();
  }

  /** Puts one line in place of an open card, which would push later answers off a small screen. What was typed is kept. */
  foldCard() {
    const { card } = this;
    const open = () => {
      const fields = card.fields?.map((one) => ({ ...one, value: null })); // a suggestion must not undo its correction
      this.showProposal({ ...card, fields, unasked: false });
      this.slot.querySelector("input, select, button").focus();
    };
    const label = card?.unasked ? "Not finding it? Ask in a message" : `Go on: ${card?.title}`;
    this.slot.querySelector("form.card:not([aria-busy=true])")?.replaceWith(el("p", { class: "card chat-tools" }, plain(label, open)));
  }

  /** Fills in a name that is remembered, on a card that is open too. */
  greet(name) {
    this.visitorName = name;
    const input = this.slot.querySelector(".card [name=name]");
    if (input && !input.value) input.value = name ?? "";
  }

  /** Drops all that the visitor has typed into cards in this tab. */
  forgetDetails() {
    this.typed.clear();
    for (const control of this.slot.querySelectorAll(".card :is(input, textarea)")) control.value = "";
  }

  /** One at a time, since each card replaces the one before. */
  propose(action) {
    const make = async () => {
      if (!this.client.isOfThisView) this.reset();
      this.showProposal(await this.client.afresh(() => this.client.post("/proposals", { action })));
      this.slot.querySelector("input, select, button").focus();
    };
    return (this.proposing = Promise.resolve(this.proposing).then(() => this.attempt(make())));
  }

  async erase() {
    const { about } = this.options;
    if (!confirm(`Delete ${about ? "these questions" : "this conversation"} for good? A message that you already left stays in the owner's inbox.`)) return;
    const paths = about ? this.views.filter((view) => view.id).map((view) => `/turns/${view.id}`) : [""];
    this.erasing = true;
    const erase = async () => {
      await Promise.all(paths.map((path) => this.client.erase(this.client.id, path)));
      this.reload();
      this.say(about ? "These questions were deleted." : "The conversation was deleted.");
    };
    await this.attempt(erase());
    this.erasing = false;
  }

  say(text) {
    this.slot.querySelector("[role=status]")?.remove();
    this.slot.append(el("p", { class: "notice", role: "status" }, text));
  }

  reload() {
    this.slot.replaceChildren();
    this.restored = this.restore();
  }

  reset() {
    if (this.current) return;
    this.client.use(null);
    this.reload();
    this.input.focus();
  }
}
