import { remember } from "./address.js";
import { callsPanel } from "./calls.js";
import { cards } from "./card.js";
import { fill, h } from "./dom.js";
import { itemLink, itemPicker } from "./items.js";
import { heading, select } from "./layout.js";
import { METHODS, Maps } from "./maps.js";
import { refresher } from "./states.js";

const NEIGHBOURS = 8;

export function mapView({ catalog, parameters, leaving }) {
  const method = parameters.get("method") === "pca" ? "pca" : "tsne";
  const state = { method, colour: parameters.get("colour"), item: parameters.get("item") };
  const [calls, body, colours, picked] = [callsPanel(), h(".map-body"), h("span"), h("section.picked")];
  const similar = () => ["v1/similar", { item: state.item, k: NEIGHBOURS }];
  let maps;

  function change(changes) {
    remember("map", Object.assign(state, changes));
    calls.show(["v1/map", { method: state.method }], ...(state.item ? [similar()] : []));
  }

  const showPicked = refresher(picked, leaving, async (get) => {
    maps?.mark(state.item);
    if (!state.item)
      return h("p.caption", "Pick a point, or find an item, to mark it and its neighbours on both maps.");
    const [item, answer] = await Promise.all([get("v1/items", { id: state.item }), get(...similar())]);
    maps?.mark(
      state.item,
      answer.results.map(({ id }) => id),
    );
    const absent = maps && !maps.points.has(state.item) && ", which is not on the map";
    const title = h("a", { href: itemLink(state.item) }, catalog.title(state.item, item));
    return [h("h2.caption", "Neighbours of ", title, absent), cards(catalog, answer, { href: itemLink, brief: true })];
  });

  const pick = (item) => showPicked(change({ item }));

  const showMaps = refresher(body, leaving, async (get) => {
    maps = new Maps(await get("v1/map", { method: state.method }), pick);
    maps.followTheme(leaving);
    fill(
      colours,
      maps.colourMenu(state.colour, (colour) => change({ colour })),
    );
    showPicked();
    return maps.element;
  });

  const methods = select("Method", METHODS, method, (method) => showMaps(change({ method })));
  showMaps(change({}));
  return [
    heading("Map", "Items that are alike lie close together: by what they are, and by who chooses them."),
    h(
      ".toolbar",
      itemPicker("Find an item", ({ id }) => pick(id)),
      methods,
      colours,
    ),
    body,
    picked,
    calls.element,
  ];
}
