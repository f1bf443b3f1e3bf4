/** An element. Strings among the children are always text, never markup. */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const plain = (label, onclick) => el("button", { type: "button", class: "plain", onclick }, label);
export const field = (label, control) => el("label", { class: "field" }, el("span", {}, label), control);
export const labelOf = (name) => name.replace(/[_.-]+/g, " ").replace(/^./, (first) => first.toUpperCase());
export const chip = (label, onclick) => el("button", { type: "button", class: "chip", onclick }, label);

/** An instant, in the visitor's own zone, which it names. */
export const MOMENT = new Intl.DateTimeFormat(undefined, { weekday: "short", day: "numeric", month: "short", hour: "numeric", minute: "2-digit", timeZoneName: "short" });

/** Storage that a browser's privacy settings may refuse, in which case nothing is kept. */
export function stored(area, key) {
  const attempt = (action) => {
    try {
      return action(window[area]);
    } catch {
      return null;
    }
  };
  return {
    get: () => attempt((storage) => storage.getItem(key)),
    set: (value) => attempt((storage) => (value ? storage.setItem(key, value) : storage.removeItem(key))),
  };
}

/** What has been typed and not yet sent. It outlasts a new card and a reload, but not the tab. */
export function keptFields(key) {
  const memory = stored("sessionStorage", key);
  const values = JSON.parse(memory.get()) ?? {};
  const set = (name, value) => memory.set(JSON.stringify(Object.assign(values, { [name]: value })));
  function follow(control, name = control.name) {
    control.value = values[name] || control.value;
    control.addEventListener("input", () => set(name, control.value));
    return control;
  }
  function clear() {
    for (const name of Object.keys(values)) delete values[name];
    memory.set("");
  }
  return { set, follow, clear };
}

/** A control that says when it holds too much, and is then not sent. `maxlength` would cut a paste without a word. */
export function limited(control, most) {
  const notice = el("span", { class: "notice failed", role: "alert", hidden: true });
  const check = () => {
    const over = [...control.value].length - most;
    const problem = over > 0 ? `This is ${over.toLocaleString()} characters over the limit of ${most.toLocaleString()}. Please shorten it.` : "";
    control.setCustomValidity(problem);
    Object.assign(notice, { textContent: problem, hidden: !problem });
  };
  control.addEventListener("input", check);
  check();
  return [control, notice];
}
