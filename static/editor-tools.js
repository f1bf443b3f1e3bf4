// The editor's two tools: making the selected lines private, and adding a picture. The server does the work of both.

/** Returns the page that answers a form, or nothing once it has said what went wrong. */
async function send(url, body) {
  const response = await fetch(url, { method: "POST", body }).catch(() => null);
  const page = response && new DOMParser().parseFromString(await response.text(), "text/html");
  const refusal = page?.querySelector(".console > [role=alert]:not([hidden])")?.textContent;
  const problem = refusal ?? (response?.ok ? "" : "That did not go through. If it is a picture, it may be too large.");
  Object.assign(document.getElementById("_problem"), { textContent: problem, hidden: !problem });
  return problem ? null : page;
}

/** As typing does it, so that Ctrl+Z takes it back. */
function type(text, words) {
  text.focus();
  document.execCommand("insertText", false, words);
}

async function makePrivate(form) {
  const text = form.elements.text;
  const before = text.value;
  const lineAt = (offset) => before.slice(0, offset).split("\n").length - 1;
  const last = Math.max(text.selectionStart, text.selectionEnd - 1);
  const body = new URLSearchParams([...new FormData(form), ["lines", `${lineAt(text.selectionStart)}-${lineAt(last)}`]]);
  const role = form.querySelector("[data-private-for]").value;
  if (role) body.set("roles", role);
  const page = await send(location.href, body);
  if (!page || text.value !== before) return;
  const { scrollTop, selectionStart } = text;
  text.select();
  type(text, page.querySelector("[data-editor]").elements.text.value);
  text.setSelectionRange(selectionStart, selectionStart);
  text.scrollTop = scrollTop;
}

async function addPicture(form, chooser) {
  const body = new FormData();
  body.set("csrf", form.elements.csrf.value);
  body.set("file", chooser.files[0]);
  const file = new URLSearchParams(location.search).get("file");
  const page = await send(`/admin/note/picture?${new URLSearchParams({ file })}`, body);
  chooser.value = "";
  if (page) type(form.elements.text, `\n${page.getElementById("_embed").textContent}\n`);
}

export function addTools(form) {
  const chooser = form.querySelector("[type=file]");
  form.querySelector("[data-scripted]").hidden = false;
  form.querySelector("[data-private]").addEventListener("click", () => makePrivate(form));
  form.querySelector("[data-picture]")?.addEventListener("click", () => chooser.click());
  chooser?.addEventListener("change", () => chooser.files.length && addPicture(form, chooser));
}
