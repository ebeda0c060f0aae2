// An address is #page/view/argument. Following one shows its view at once, and not on the
// browser's later `hashchange`, so the next press can never land on the view that is leaving.

const announce = () => dispatchEvent(new Event("navigated"));

export const place = () => location.hash.slice(1).split("/");

export function go(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash);
  announce();
}

addEventListener("popstate", announce);
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.hash);
});
