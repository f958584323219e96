import { remember } from "./address.js";
import { callsPanel } from "./calls.js";
import { card, cards } from "./card.js";
import { debounced, h } from "./dom.js";
import { expression, filterControls } from "./filters.js";
import { itemLink } from "./items.js";
import { failure, refresher } from "./states.js";

const PAGE = 12;

export function searchView({ catalog, parameters: state, leaving }) {
  const calls = callsPanel();
  const results = h(".results");

  const refresh = refresher(results, leaving, async (get) => {
    remember("search", Object.fromEntries([...state.keys()].map((name) => [name, state.getAll(name)])));
    const q = state.get("q")?.trim();
    const call = [q ? "v1/search" : "v1/recommend", { q, filter: expression(catalog, state), k: PAGE }];
    calls.show(call);
    const answer = await get(...call);
    const list = cards(catalog, answer, { href: itemLink, empty: "Try other words, or fewer filters." });
    return [caption(q, call[1].filter, answer), list, answer.next && moreButton(catalog, get, call, answer.next, list)];
  });

  const changed = debounced(refresh);
  const input = h("input.large", {
    type: "search",
    value: state.get("q"),
    placeholder: "Search by title, or describe what you want",
    "aria-label": "Search",
    autofocus: true,
    oninput: () => changed(state.set("q", input.value)),
  });
  const open = matchMedia("(min-width: 861px)").matches;
  const filters = h("details.filters", { open }, h("summary", "Filters"), filterControls(catalog, state, changed));
  refresh();
  return h(".search", h("h1.unseen", "Search"), input, filters, h("section", results, calls.element));
}

function caption(q, filter, { fallback }) {
  const start = fallback === "popular" ? "Popular now" : "From the catalog";
  const text = !q ? start : fallback ? `Nothing matches “${q}”. ${start}` : `Best matches for “${q}”`;
  return h("h2.caption", { role: "status" }, text, filter && [" where ", h("code", filter)]);
}

function moreButton(catalog, get, [path, parameters], cursor, list) {
  async function more() {
    button.disabled = true;
    try {
      const answer = await get(path, { ...parameters, cursor });
      const added = answer.results.map((hit) => card(catalog, hit, { href: itemLink }));
      list.append(...added);
      added[0]?.querySelector("a").focus({ preventScroll: true });
      cursor = answer.next;
      if (!cursor) button.remove();
    } catch (error) {
      const shown = failure(error, () => more(shown.replaceWith(button)));
      button.replaceWith(shown);
    }
    button.disabled = false;
  }
  const button = h("button.more", { onclick: more }, "Show more");
  return button;
}
