// After Back or a reload: the same quotations open, at the same place. The browser tries before the turns are there.
import { stored } from "./dom.js";

export async function keepPlace(chat) {
  const memory = stored("sessionStorage", `askme-place:${location.pathname}`);
  const all = (selector) => [...document.querySelectorAll(selector)];
  // A stored turn is a little shorter than a live one, so the place is kept by something in sight.
  const landmarks = () => [...all(".quotation"), ...all(".turn"), ...all(".chat, main > *")];
  const place = JSON.parse(memory.get());
  addEventListener("pagehide", () => {
    const open = all(".cite").flatMap((marker, at) => (marker.ariaExpanded === "true" ? [at] : []));
    const boxes = landmarks().map((node) => node.getBoundingClientRect());
    const landmark = boxes.findIndex((box) => box.bottom > 0 && box.top < innerHeight);
    memory.set(chat.views.length ? JSON.stringify({ open, landmark, top: boxes[landmark]?.top }) : null);
  });
  await chat.restored;
  if (!place || chat.current || performance.getEntriesByType("navigation")[0]?.type === "navigate") return;
  for (const at of place.open) all(".cite")[at]?.click();
  scrollBy(0, landmarks()[place.landmark]?.getBoundingClientRect().top - place.top);
}
