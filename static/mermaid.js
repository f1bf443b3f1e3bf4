// Hands each Mermaid block to a sandboxed frame, and shows what comes back as an image.
import { el } from "./dom.js";

const blocks = [...document.querySelectorAll("pre.mermaid")];
const frame = el("iframe", { src: "/diagrams/mermaid.html", class: "mermaid-frame", title: "Diagram renderer", "aria-hidden": "true" });

addEventListener("message", ({ source, data }) => {
  if (source !== frame.contentWindow) return;
  blocks.forEach((block, index) => {
    const { svg, width } = data[index] ?? {};
    if (!svg) return; // its source stays in view
    const image = el("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt: "A diagram, whose source follows", width });
    const figure = el("figure", { class: "diagram" }, image);
    block.replaceWith(figure);
    figure.append(el("details", {}, el("summary", {}, "Source"), block));
  });
  frame.remove();
});
frame.addEventListener("load", () => frame.contentWindow.postMessage(blocks.map((block) => block.textContent), "*"));
document.body.append(frame);
