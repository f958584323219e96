import { link, remember } from "./address.js";
import { callsPanel } from "./calls.js";
import { cards, fact, picture } from "./card.js";
import { h, webAddress } from "./dom.js";
import { label } from "./format.js";
import { itemLink, itemPicker } from "./items.js";
import { notice } from "./layout.js";
import { WAYS, needsLog, neighbourColumns } from "./neighbours.js";
import { loaded } from "./states.js";

const NEIGHBOURS = 8;
const TAGS = 10;

export function itemView({ catalog, parameters, leaving }) {
  return loaded(".item", leaving, async (get) => {
    const id = parameters.get("id") ?? (await get("v1/recommend", { k: 1 })).results[0]?.id;
    if (id == null) return notice("The catalog is empty");
    remember("item", { id });
    const item = await get("v1/items", { id });
    const call = ({ alpha }) => ["v1/similar", { item: id, k: NEIGHBOURS, alpha }];
    const possible = (way) => !(way.name === "behaviour" && catalog.lacksBehaviour);
    const list = (way) => loaded(".results", leaving, async (get) => neighbours(catalog, await get(...call(way))));
    const calls = callsPanel();
    calls.show(...WAYS.filter(possible).map(call));
    return [
      details(catalog, id, item),
      neighbourColumns((way) => (possible(way) ? list(way) : needsLog())),
      calls.element,
    ];
  });
}

function neighbours(catalog, answer) {
  const note = answer.fallback && h("p.caption", `Nothing to go on here, so these are by: ${answer.fallback}.`);
  return [note, cards(catalog, answer, { href: itemLink, brief: true, empty: "Nothing is like this item." })];
}

function details(catalog, id, item) {
  const prose = catalog.prose(item);
  const rows = (roles, show) =>
    catalog.entries(item, ...roles).map(([name, value]) => h("div", h("dt", label(name)), h("dd", show(value, name))));
  return h(
    "header.hero",
    picture(catalog, id, item),
    h(
      ".about",
      h("h1", { dir: "auto" }, catalog.title(id, item)),
      prose && h("p.prose", { dir: "auto" }, prose),
      h("dl", rows(["number", "date", "flag", "code"], fact), rows(["tags"], tagLinks), rows(["link"], outLink)),
    ),
    h(
      ".next",
      itemPicker("Go to another item", (picked) => (location.hash = itemLink(picked.id))),
      h("a.button", { href: link("taste", { likes: id }) }, "Start a taste"),
      !catalog.isPublic && h("a.button", { href: link("map", { item: id }) }, "See on the map"),
    ),
  );
}

function tagLinks(value, name) {
  const tags = [value].flat();
  const links = tags.slice(0, TAGS).map((tag) => h("a.tag", { href: link("search", { [`is.${name}`]: tag }) }, tag));
  return h("span.tags", links, tags.length > TAGS && h("small", `and ${tags.length - TAGS} more`));
}

function outLink(value) {
  const href = webAddress(value);
  return href ? h("a", { href, rel: "noopener noreferrer", target: "_blank" }, value) : value;
}
