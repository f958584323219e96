// The results of a query under rules that are not saved. /v1/preview stores nothing and counts no list.
import { cards } from "./card.js";
import { debounced, fill, h } from "./dom.js";
import { plural } from "./format.js";
import { itemLink, itemPicker, someItems } from "./items.js";
import { columns, select } from "./layout.js";
import { refresher } from "./states.js";

// However many results a scenario asks for, a preview shows no more than this.
const MOST_SHOWN = 24;
const PAUSE = 300; // milliseconds without typing before a preview is asked for
const KINDS = [
  ["similar", "Similar to an item"],
  ["together", "Together with an item"],
  ["recommend", "Recommended for a user"],
  ["search", "A search"],
];

/** A column for one answer of a preview. */
export function answerColumn(catalog, title, answer) {
  const list = cards(catalog, { results: answer.results.slice(0, MOST_SHOWN) }, { href: itemLink, brief: true });
  return { name: title, title, about: plural(answer.total ?? answer.results.length, "result"), body: list };
}

/** A box that edits `state[name]`. */
export function stateBox(state, name, title, changed) {
  const oninput = ({ target }) => changed((state[name] = target.value));
  return h("input", { value: state[name], placeholder: title, "aria-label": title, oninput });
}

/** `render(get, post)` resolves to { caption, lists }. Call `changed` after each edit. */
export function previewPanel(controls, leaving, render) {
  const results = h(".results");
  const chosen = {};
  async function draw(get, post) {
    const { caption, lists } = await render(get, post);
    return [caption && h("p.caption", caption), columns(lists, chosen)];
  }
  const refresh = refresher(results, leaving, draw);
  refresh();
  const about = h("p", "It saves nothing, and counts in no results.");
  const element = h("section.preview", h("header", h("h2", "Preview"), about), h(".toolbar", controls), results);
  return { element, changed: debounced(refresh, PAUSE) };
}

/** `state` is the query to try, as { ask, item, q, user }, and `moved` hears when it changes. */
export function scenarioPreview({ catalog, leaving }, state, moved, scenario) {
  const inputs = h(".inputs");
  const changed = () => panel.changed(moved());

  function showInputs() {
    const controls = {
      search: () => stateBox(state, "q", "Words to search for", changed),
      recommend: () => null,
    };
    const picker = () => itemPicker("Another item", ({ id }) => changed((state.item = id)));
    const user = catalog.hasUsers && stateBox(state, "user", "A user’s id", changed);
    fill(inputs, (controls[state.ask] ?? picker)(), user);
  }

  async function query(get) {
    // The cards need every field, whichever the scenario returns.
    const options = { user: state.user?.trim() || undefined, fields: catalog.fields.map(({ name }) => name) };
    if (state.ask === "recommend") return [options, !options.user && "For someone of whom nothing is known"];
    if (state.ask === "search") return [{ ...options, q: state.q }, !state.q && "With no words, a search browses"];
    const id = state.item || (await someItems(get, 1))[0]?.id;
    const title = catalog.title(id, await get("v1/items", { id }));
    return [{ ...options, ...(state.ask === "similar" ? { item: id } : { items: [id] }) }, `From ${title}`];
  }

  async function render(get, post) {
    const [asked, caption] = await query(get);
    const { answers } = await post("v1/preview", { [state.ask]: asked, scenario: scenario() });
    return { caption, lists: answers.map((answer) => answerColumn(catalog, answer.variant ?? "Everyone", answer)) };
  }

  if (!KINDS.some(([kind]) => kind === state.ask)) state.ask = "similar";
  showInputs();
  const kinds = select("Ask for", KINDS, state.ask, (kind) => changed(showInputs((state.ask = kind))));
  const panel = previewPanel([kinds, inputs], leaving, render);
  return panel;
}
