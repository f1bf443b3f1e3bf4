// What a visitor may choose: to be remembered, and to use a key of their own.
import { el, field, plain } from "./dom.js";

export function addPreferences(chat) {
  const { client, options } = chat;
  const [memoryButton, keyButton] = [plain("Remember me", () => chat.attempt(memoryForm())), plain("Use my own key", keyForm)];

  async function recall() {
    const memory = await client.get("/api/memory");
    const isKept = Boolean(memory.name || memory.looking_for);
    chat.greet(memory.name);
    memoryButton.textContent = isKept ? `Remembered${memory.name && ` as ${memory.name}`}` : "Remember me";
    return { ...memory, isKept };
  }

  async function useKey(ownKey) {
    chat.ownKey = ownKey;
    keyButton.textContent = ownKey ? `Using your ${ownKey.provider} key` : "Use my own key";
    chat.sayWhoWrites();
  }

  function show({ title, opener, explanation, fields, save: [label, save], erase }) {
    const close = () => {
      form.remove();
      opener.focus();
    };
    const finish = (work) => chat.attempt(work.then(close));
    const onsubmit = (event) => {
      event.preventDefault();
      finish(save(Object.fromEntries(new FormData(form))));
    };
    const buttons = [el("button", { class: "primary" }, label), erase && plain("Forget it", () => finish(erase())), plain("Close", close)];
    const heading = [el("p", { class: "panel-title" }, title), el("p", { class: "fine" }, explanation)];
    const onkeydown = (event) => event.key === "Escape" && close();
    const form = el("form", { class: "panel preference", "aria-label": title, onsubmit, onkeydown }, heading, el("div", { class: "row" }, fields), el("p", { class: "row" }, buttons));
    chat.slot.querySelector(".preference")?.remove();
    chat.slot.append(form);
    form.querySelector("input").focus();
  }

  async function memoryForm() {
    const { name, looking_for, isKept } = await recall();
    show({
      title: "Remember me",
      opener: memoryButton,
      explanation: `${isKept ? "This is" : "If you agree, this is"} kept for 90 days and carried into your next conversation in this browser. It opens no notes.`,
      fields: [field("Your name", el("input", { name: "name", maxlength: 100, value: name })), field("What you are looking for", el("input", { name: "looking_for", maxlength: 300, value: looking_for }))],
      save: ["Remember this", (memory) => client.afresh(() => client.post("/memory", memory, "PUT")).then(recall)],
      erase: isKept && (() => client.request("/api/memory", { method: "DELETE" }).then(() => chat.forgetDetails()).then(recall)),
    });
  }

  function keyForm() {
    const { provider, key } = chat.ownKey ?? {};
    const input = el("input", { name: "key", type: "password", autocomplete: "off", required: true, pattern: " *[!-~]{1,500} *", title: "A key has no spaces or accents." });
    input.value = key ?? "";
    show({
      title: "Use my own key",
      opener: keyButton,
      explanation: "An AI then words the answers, on your account. The key passes through this site with each question and is never stored. This page forgets it when you leave.",
      fields: [field("Provider", el("select", { name: "provider" }, options.providers.map((name) => el("option", { selected: name === provider }, name)))), field("API key", input)],
      save: ["Use this key", (given) => useKey({ ...given, key: given.key.trim() })],
      erase: key && (() => useKey(null)),
    });
  }

  chat.tools.append(memoryButton, options.providers.length ? keyButton : "");
  recall().catch(() => {});
}
