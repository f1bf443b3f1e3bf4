// What a visitor may choose: to be remembered, and to use a key of their own.
import { el, field, plain } from "./dom.js";

export function addPreferences(chat) {
  const { client, options } = chat;
  const recall = async () => {
    const memory = await (await client.request("/api/memory")).json();
    chat.visitorName = memory.name;
    return memory;
  };

  function show(title, explanation, fields, [label, save], erase) {
    const finish = (work) => work.then(() => form.remove(), (refusal) => chat.complain(refusal));
    const onsubmit = (event) => {
      event.preventDefault();
      finish(save(Object.fromEntries(new FormData(form))));
    };
    const buttons = [el("button", { class: "primary" }, label), plain("Forget it", () => finish(erase()))];
    const heading = [el("p", { class: "panel-title" }, title), el("p", { class: "fine" }, explanation)];
    const form = el("form", { class: "panel preference", "aria-label": title, onsubmit }, heading, el("div", { class: "row" }, fields), el("p", { class: "row" }, buttons));
    chat.slot.querySelector(".preference")?.remove();
    chat.slot.append(form);
    form.querySelector("input").focus();
  }

  async function memoryForm() {
    const { name, looking_for } = await recall();
    show(
      "Remember me",
      "If you agree, this is kept for 90 days and carried into your next conversation in this browser. It opens no notes.",
      [field("Your name", el("input", { name: "name", maxlength: 100, value: name })), field("What you are looking for", el("input", { name: "looking_for", maxlength: 300, value: looking_for }))],
      ["Remember this", (memory) => client.post("/memory", memory, "PUT").then(recall)],
      () => client.request("/api/memory", { method: "DELETE" }).then(recall),
    );
  }

  function keyForm() {
    show(
      "Use my own key",
      "An AI then words the answers, on your account. The key passes through this site with each question and is never stored. This page forgets it when you leave.",
      [field("Provider", el("select", { name: "provider" }, options.providers.map((name) => el("option", {}, name)))), field("API key", el("input", { name: "key", type: "password", autocomplete: "off", required: true }))],
      ["Use this key", async ({ provider, key }) => (chat.ownKey = { provider, key: key.trim() })],
      async () => (chat.ownKey = null),
    );
  }

  chat.tools.append(plain("Remember me", memoryForm), options.providers.length ? plain("Use my own key", keyForm) : "");
  recall().catch(() => {});
}
