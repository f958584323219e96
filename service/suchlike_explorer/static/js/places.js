// Brings the page back to where it was, on Back and Forward. A browser would try before the results have come.

const heights = new Map(); // how far each entry of the history was scrolled
let entry;

history.scrollRestoration = "manual";

/** Notes the place on the entry that is being left, and returns that of the present one. */
export function swapPlaces() {
  heights.set(entry, scrollY);
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  entry = history.state.entry;
  return heights.get(entry) ?? 0;
}

/** Scrolls to `place` once nothing in `element` is loading. */
export function returnTo(place, element, leaving) {
  scrollTo(0, 0);
  if (!place) return;
  function check() {
    if (element.querySelector("[aria-busy=true]")) return;
    observer.disconnect();
    scrollTo(0, place);
  }
  const observer = new MutationObserver(check);
  observer.observe(element, { subtree: true, attributeFilter: ["aria-busy"] });
  leaving.addEventListener("abort", () => observer.disconnect());
  check();
}
