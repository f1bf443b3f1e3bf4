// One key for each thing on a page that has a `data-key`, and Ctrl+Enter to send what was typed.
addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea");
  if (typing && event.key === "Enter" && (event.ctrlKey || event.metaKey)) return event.target.form.requestSubmit();
  if (typing && event.key === "Escape") return event.target.blur();
  if (event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) return;
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === event.key.toLowerCase());
  if (!target) return;
  event.preventDefault();
  if (target.matches("textarea")) target.focus();
  else target.click();
});
