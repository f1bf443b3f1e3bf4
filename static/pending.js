// A part of the page that the server is still working out is fetched again until it is ready.
const PAUSE_MILLISECONDS = 700;

export async function fetchPage(url, options) {
  const response = await fetch(url, options).catch(() => null);
  return response?.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

export async function fillPending(onFilled) {
  for (let part; (part = document.querySelector("[data-pending]")); ) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
    const fresh = (await fetchPage(location.href))?.getElementById(part.id);
    if (!fresh) return part.querySelector(".status")?.replaceChildren("This could not be loaded. Reload the page.");
    if (fresh.matches("[data-pending]")) continue;
    part.replaceWith(fresh);
    onFilled();
  }
}
