// The conversation API, with streams that resume by themselves.
const CLOSING = ["answer", "question", "error"];
const RETRIES = 6;
const OFFLINE = "The site can't be reached. Check your connection and try again.";

export class Refusal extends Error {
  constructor(detail, status = 0, code = "") {
    super(detail);
    Object.assign(this, { status, code });
  }
}

export class Client {
  /** `memory` keeps the conversation's id between pages. `view` is whose view the page shows. On another site, `tab` keeps the token that replaces a cookie. */
  constructor(origin, memory, { view, tab }) {
    Object.assign(this, { origin, memory, view, tab, id: memory.get(), isOfThisView: true, token: tab?.get() ?? "new" });
  }

  async request(path, { method = "GET", body, headers } = {}) {
    const json = body ? { "Content-Type": "application/json" } : {};
    const who = this.tab ? { "X-Askme-Tab": this.token } : { "X-Askme-View": this.view };
    const options = { method, body: body && JSON.stringify(body), headers: { ...who, ...json, ...headers } };
    const response = await fetch(this.origin + path, options).catch(() => {
      throw new Refusal(OFFLINE);
    });
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    this.onRefusal?.(problem.code);
    // With no detail it is a proxy that answered, while the site restarts.
    throw new Refusal(problem.detail ?? OFFLINE, problem.detail ? response.status : 0, problem.code);
  }

  get path() {
    return `/api/conversations/${this.id}`;
  }

  async get(path) {
    return (await this.request(path)).json();
  }

  use(id, isOfThisView = true) {
    Object.assign(this, { id, isOfThisView });
    if (isOfThisView) this.memory.set(id);
  }

  /** One at a time, over all tabs: two first conversations at once would each set a cookie, and one would be lost. */
  async begin() {
    const make = async () => {
      const made = await (await this.request("/api/conversations", { method: "POST" })).json();
      this.use(made.id);
      this.tab?.set((this.token = made.tab_token));
    };
    // A browser that keeps no site data refuses locks, and the widget has no cookie to lose.
    const inTurn = (work) => (navigator.locks && navigator.cookieEnabled && !this.tab ? navigator.locks.request("askme", work) : work());
    if (!this.id) await (this.beginning ??= inTurn(make).finally(() => (this.beginning = null)));
  }

  async post(path, body = {}, method = "POST") {
    await this.begin();
    const response = await this.request(this.path + path, { method, body });
    return response.status === 204 ? null : response.json();
  }

  /** For what any conversation can do. If this one is gone or full, a new one does it. */
  async afresh(send) {
    try {
      return await send();
    } catch (refusal) {
      if (refusal.status !== 404 && refusal.code !== "full") throw refusal;
      this.use(null);
      this.onLeft?.();
      return send();
    }
  }

  async erase(id, path = "") {
    await this.request(`/api/conversations/${id}${path}`, { method: "DELETE" }).catch((refusal) => {
      if (refusal.status !== 404) throw refusal;
    });
    if (id === this.id && !path) this.use(null);
  }

  async history() {
    try {
      if (this.id) return await this.get(this.path);
    } catch (refusal) {
      if ([403, 404].includes(refusal.status)) this.use(null);
    }
    return { turns: [] };
  }

  async ask(body, onEvent) {
    const headers = { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const open = async () => {
      await this.begin();
      return this.request(`${this.path}/turns`, { method: "POST", body, headers });
    };
    return this.follow(null, onEvent, () => this.afresh(open));
  }

  async follow(turn, onEvent, open) {
    let last = 0;
    for (let attempt = 0; attempt < RETRIES; attempt++) {
      try {
        const resume = () => this.request(`${this.path}/turns/${turn}/events`, { headers: { "Last-Event-ID": last } });
        for await (const { id, event, data } of events(await (turn ? resume() : open()))) {
          last = id;
          turn ??= data.turn;
          onEvent(event, data);
          if (CLOSING.includes(event)) return;
        }
      } catch (failure) {
        if (failure.status) throw failure;
      }
      await new Promise((resolve) => setTimeout(resolve, 300 * 2 ** attempt));
    }
    throw new Refusal(OFFLINE);
  }
}

/** EventSource cannot post or set headers. */
async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let buffer = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const blocks = (buffer + chunk.value).split("\n\n");
    buffer = blocks.pop();
    for (const block of blocks) {
      const fields = Object.fromEntries(block.split("\n").map((line) => line.split(/: ?(.*)/s, 2)));
      if (fields.event) yield { ...fields, data: JSON.parse(fields.data) };
    }
  }
}
