// What every page loads. Each further script is fetched only by the pages that need it.
import { searchAsYouType } from "./search.js";
import { previewLinks } from "./preview.js";
import { followOtherTabs, heed, noticePerson, ownInvite, showTurnsLeft, view } from "./banner.js";
import { keptFields, MOMENT, stored } from "./dom.js";

const one = (selector) => document.querySelector(selector);

searchAsYouType(one(".finder"));
previewLinks();
followOtherTabs();
noticePerson();

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (event.target.dataset.slow) Object.assign(event.submitter, { textContent: event.target.dataset.slow, disabled: true });
});
for (const time of document.querySelectorAll("time[data-local]")) time.textContent = MOMENT.format(new Date(time.dateTime));

if (matchMedia("(max-width: 72rem)").matches) one(".contents details")?.removeAttribute("open");
// A citation may point into a folded callout.
for (let fold = one(":target")?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;

function enable(button, action) {
  if (!button) return;
  button.hidden = false;
  button.addEventListener("click", () => action(button));
}

async function copy(button, url) {
  if (!url) return;
  try {
    await navigator.clipboard.writeText(url);
    button.textContent = "Copied";
  } catch {
    prompt("Your link:", url);
  }
}

enable(one("[data-print]"), () => print());
enable(one("[data-copy]"), (button) => copy(button, button.dataset.copy));
for (const button of document.querySelectorAll("[data-copy-invite]")) {
  enable(button, async () => {
    const invite = await ownInvite();
    copy(button, invite && invite.url + button.dataset.copyInvite);
  });
}

/** Saving one of several forms on a page reloads it, which must not lose what was typed in the others. */
function keepForms() {
  const typed = keptFields(`askme-typed:${location.pathname}`);
  for (const form of document.querySelectorAll("form[data-keep]")) {
    for (const control of form.querySelectorAll("textarea")) typed.follow(control, form.dataset.keep);
  }
}

keepForms();
// The editor fills in its own preview.
if (one("[data-pending]") && !one("[data-editor]")) import("./pending.js").then(({ fillPending }) => fillPending(keepForms));

const chat = one("[data-chat]:not([inert] *)");
if (chat) {
  const [{ Chat }, { Client }, { addPreferences }, { keepPlace }] = await Promise.all([import("./chat.js"), import("./client.js"), import("./preferences.js"), import("./place.js")]);
  const client = new Client("", stored("localStorage", `askme:${view}`), { view });
  client.onRefusal = (code) => (code === "closed" ? ownInvite() : heed(code));
  const box = new Chat(chat, client, { ...JSON.parse(chat.dataset.chat), about: chat.dataset.about, onTurn: showTurnsLeft });
  addPreferences(box);
  keepPlace(box);
  for (const button of document.querySelectorAll("[data-action]")) button.addEventListener("click", () => box.propose(button.dataset.action));
  const offerMessage = () => location.hash === "#message" && box.propose("message");
  addEventListener("hashchange", offerMessage);
  box.restored.then(offerMessage);
}
if (one("canvas.graph")) import("./graph.js").then(({ drawGraph }) => drawGraph(one("canvas.graph")));
if (one("pre.mermaid")) import("./mermaid.js");
