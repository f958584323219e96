import { remember } from "./address.js";
import { callsPanel } from "./calls.js";
import { cards } from "./card.js";
import { fill, h } from "./dom.js";
import { itemLink, itemPicker } from "./items.js";
import { columns, heading, select } from "./layout.js";
import { METHODS, Maps } from "./maps.js";
import { estimate, whatALogWouldShow } from "./neighbours.js";
import { refresher } from "./states.js";

const NEIGHBOURS = 8;
// Each map's own neighbours are those of `similar` at one end of `alpha`.
const SPACES = [
  { name: "content", alpha: 0, title: "By content", about: "What the items are" },
  { name: "behaviour", alpha: 1, title: "By behaviour", about: "What the same people choose" },
];

export function mapView({ catalog, parameters, leaving }) {
  const method = parameters.get("method") === "pca" ? "pca" : "tsne";
  const state = { method, colour: parameters.get("colour"), item: parameters.get("item") };
  const calls = callsPanel(catalog);
  const body = h(".map-body");
  const colours = h("span");
  const picked = h("section.picked");
  const spaces = SPACES.filter(({ alpha }) => !alpha || catalog.hasBehaviour);
  const nearest = ({ alpha }) => ["v1/similar", { item: state.item, k: NEIGHBOURS, alpha }];
  let maps;

  function change(changes) {
    remember("map", Object.assign(state, changes));
    calls.show(["v1/map", { method: state.method }], ...(state.item ? spaces.map(nearest) : []));
  }

  function column(space, answer) {
    const isGuess = (id) => space.name === "behaviour" && maps.isEstimated(id);
    const note = ({ id }) => isGuess(id) && estimate("Nobody has chosen it yet.");
    const list = cards(catalog, answer, { href: itemLink, brief: true, note, plain: isGuess(state.item) });
    if (!isGuess(state.item)) return { ...space, body: list };
    const caveat = estimate("Nobody has chosen this item yet, so its place comes from its content.");
    return { ...space, about: "What the same people might choose", body: [caveat, list] };
  }

  async function renderPicked(get) {
    if (!maps) return null;
    maps.mark(null);
    if (!state.item) return h("p.caption", "Pick a point, or find an item, to mark it and its neighbours.");
    const item = await get("v1/items", { id: state.item });
    const title = h("a", { href: itemLink(state.item) }, catalog.title(state.item, item));
    if (!maps.points.has(state.item))
      return h("p.caption", title, " is not on the map. It is hidden, new since the build, or not in the sample.");
    const answers = await Promise.all(spaces.map((space) => get(...nearest(space))));
    const ids = spaces.map(({ name }, at) => [name, answers[at].results.map(({ id }) => id)]);
    maps.mark(state.item, Object.fromEntries(ids));
    return [h("h2.caption", "Neighbours of ", title), columns(spaces.map((space, at) => column(space, answers[at])))];
  }

  const pick = (item) => showPicked(change({ item }));
  const wayOut = () => h("button", { onclick: () => pick(null) }, "Go on without it");
  const showPicked = refresher(picked, leaving, renderPicked, wayOut);

  const showMaps = refresher(body, leaving, async (get) => {
    maps = new Maps(await get("v1/map", { method: state.method }), pick);
    maps.followTheme(leaving);
    const menu = maps.colourMenu(catalog, state.colour, (colour) => change({ colour }));
    fill(colours, menu);
    showPicked();
    return maps.element;
  });

  const methods = select("Method", METHODS, method, (method) => showMaps(change({ method })));
  const finder = itemPicker("Find an item", ({ id }) => pick(id));
  showMaps(change({}));
  const ways = catalog.hasBehaviour ? ": by what they are, and by who chooses them" : "";
  return [
    heading("Map", `Items that are alike lie close together${ways}.`),
    h(".toolbar", finder, methods, colours),
    body,
    picked,
    !catalog.hasBehaviour && whatALogWouldShow(),
    calls.element,
  ];
}
