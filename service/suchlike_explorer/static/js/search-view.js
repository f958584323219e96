import { lists, remember } from "./address.js";
import { callsPanel } from "./calls.js";
import { card, cards } from "./card.js";
import { debounced, fill, h } from "./dom.js";
import { Facets } from "./facets.js";
import { clearFilters, expression, filterChips } from "./filters.js";
import { plural } from "./format.js";
import { itemLink } from "./items.js";
import { isNarrow, select } from "./layout.js";
import { sortOrders } from "./orders.js";
import { siteForm } from "./pictures.js";
import { failure, refresher } from "./states.js";

const PAGE = 12;
// A return to the page asks for all that it showed at once, and a public key must be able to afford that.
const MOST_SHOWN = 40 * PAGE;

export function searchView({ catalog, parameters: state, leaving }) {
  const calls = callsPanel(catalog);
  const results = h(".results");
  const chips = h(".chosen");
  const sorting = h("span");

  async function render(get) {
    remember("search", lists(state));
    fill(chips, filterChips(state, changedElsewhere));
    const shown = Math.min(Math.max(Number.parseInt(state.get("shown")) || 0, PAGE), MOST_SHOWN);
    const query = { q: state.get("q")?.trim(), filter: expression(catalog, state), sort: state.get("sort") };
    const call = ["v1/search", { ...query, facets: facets.fields.map(({ name }) => name), k: shown }];
    calls.show(call);
    const [answer, widened] = await Promise.all([get(...call), tickedFacets(get, query.q)]);
    facets.show({ ...answer.facets, ...widened });
    const list = cards(catalog, answer, {
      href: itemLink,
      plain: !query.q,
      empty: "Try other words, or fewer filters.",
    });
    const items = answer.results.map(({ item }) => item);
    return [
      caption(catalog, query, answer),
      list,
      moreButton(get, query, answer, list),
      siteForm(catalog, items, refresh),
    ];
  }

  /** A field with a ticked value is counted without its own filter, so that its other values stay on offer. */
  async function tickedFacets(get, q) {
    const ask = (field) => get("v1/search", { q, filter: expression(catalog, state, field), facets: field.name, k: 1 });
    const answers = await Promise.all(facets.fields.filter(({ name }) => state.has(`is.${name}`)).map(ask));
    return Object.fromEntries(answers.flatMap((answer) => Object.entries(answer.facets)));
  }

  function moreButton(get, query, answer, list) {
    const hasMore = ({ total }, shown) => shown < Math.min(total, MOST_SHOWN);
    async function more() {
      button.disabled = true;
      try {
        const page = await get("v1/search", { ...query, offset: list.children.length, k: PAGE });
        const added = page.results.map((hit) => card(catalog, hit, { href: itemLink }));
        list.append(...added);
        added[0]?.querySelector("a").focus({ preventScroll: true });
        state.set("shown", list.children.length);
        remember("search", lists(state));
        if (!added.length || !hasMore(page, list.children.length)) button.remove();
      } catch (error) {
        const shown = failure(error, () => more(shown.replaceWith(button)));
        if (error.name !== "AbortError") button.replaceWith(shown);
      }
      button.disabled = false;
    }
    const button = h("button.more", { onclick: more }, "Show more");
    return hasMore(answer, answer.results.length) && button;
  }

  function wayOut() {
    function onclick() {
      clearFilters(state);
      state.delete("sort");
      changedElsewhere();
    }
    return h("button", { onclick }, "Go on without the filters and the order");
  }

  const refresh = refresher(results, leaving, render, wayOut);
  const refreshSoon = debounced(refresh);

  function changed() {
    state.delete("shown");
    remember("search", lists(state));
    refreshSoon();
  }

  function changedElsewhere() {
    facets.follow();
    showSorting();
    changed();
  }

  function showSorting() {
    const sort = state.get("sort") ?? "";
    fill(
      sorting,
      select("Sort", [["", "Best first"], ...sortOrders(catalog, sort)], sort, (order) =>
        changed(state.set("sort", order)),
      ),
    );
  }

  const facets = new Facets(catalog, state, changed, refresh);
  const input = h("input.large", {
    type: "search",
    value: state.get("q"),
    placeholder: "Search, or describe what you want",
    "aria-label": "Search",
    // On a phone, the keyboard would cover the results.
    autofocus: !isNarrow(),
    oninput: () => changed(state.set("q", input.value)),
  });
  showSorting();
  refresh();
  const found = h("section", h(".toolbar.spread", chips, sorting), results, calls.element);
  return h(".search", h("h1.unseen", "Search"), input, facets.element, found);
}

function caption(catalog, { q, sort }, { total, corrected }) {
  const found = plural(total, q ? "result" : "item");
  let text = found;
  if (corrected) text = ["Showing results for ", h("b", corrected), ` in place of “${q}”: ${found}`];
  else if (q) text = `${found} for “${q}”`;
  else if (!sort && catalog.hasBehaviour && total > 1) text = `${found}, the most popular first`;
  return h("h2.caption", { role: "status" }, text);
}
