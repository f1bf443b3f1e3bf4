// What every page loads. Each further script is fetched only by the pages that need it.
import { searchAsYouType } from "./search.js";
import { previewLinks } from "./preview.js";
import { stored } from "./dom.js";

const one = (selector) => document.querySelector(selector);

searchAsYouType(one(".finder"));
previewLinks();

if (matchMedia("(max-width: 72rem)").matches) one(".contents details")?.removeAttribute("open");
// A citation may point into a folded callout.
for (let fold = one(":target")?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;

function enable(button, action) {
  if (!button) return;
  button.hidden = false;
  button.addEventListener("click", () => action(button));
}

const ownInvite = async () => (await fetch("/api/invite")).json();

enable(one("[data-print]"), () => print());
enable(one("[data-copy]"), async (button) => {
  const url = button.dataset.copy || (await ownInvite()).url;
  try {
    await navigator.clipboard.writeText(url);
    button.textContent = "Copied";
  } catch {
    prompt("Your link:", url);
  }
});

async function showTurnsLeft() {
  const counter = one("[data-turns-left]");
  const left = counter && (await ownInvite()).turns_left;
  if (Number.isInteger(left)) counter.textContent = `${left} question${left === 1 ? "" : "s"} left`;
}

const chat = one("[data-chat]");
if (chat) {
  const [{ Chat }, { Client }] = await Promise.all([import("./chat.js"), import("./client.js")]);
  const client = new Client("", stored("localStorage", `askme:${chat.dataset.as}`));
  const box = new Chat(chat, client, { ...JSON.parse(chat.dataset.chat), about: chat.dataset.about, onTurn: showTurnsLeft });
  const { addPreferences } = await import("./preferences.js");
  addPreferences(box);
  const offerMessage = () => location.hash === "#message" && box.propose("message");
  addEventListener("hashchange", offerMessage);
  box.restored.then(offerMessage);
}
if (one("canvas.graph")) import("./graph.js").then(({ drawGraph }) => drawGraph(one("canvas.graph")));
if (one("pre.mermaid")) import("./mermaid.js");
