import { lastLink, link, lists, parseAddress, remember, reopen } from "./address.js";
import { callsPanel } from "./calls.js";
import { offer } from "./card.js";
import { entries } from "./catalog.js";
import { h, webAddress } from "./dom.js";
import { fact, label, plural } from "./format.js";
import { itemLink, itemPicker, someItems } from "./items.js";
import { notice } from "./layout.js";
import { neighbourColumns, whatALogWouldShow } from "./neighbours.js";
import { picture, siteForm } from "./pictures.js";
import { loaded } from "./states.js";

const NEIGHBOURS = 8;
const TAGS = 6;
// How many fields show before the others are opened.
const LEADING_FIELDS = 5;

const goToItem = () => itemPicker("Go to another item", ({ id }) => (location.hash = itemLink(id)));

export function itemView({ catalog, parameters, leaving }) {
  async function render(get) {
    const id = parameters.get("id") || (await someItems(get, 1))[0]?.id;
    if (id == null) return notice("The catalog is empty");
    const item = await get("v1/items", { id });
    remember("item", { id });
    const asked = Object.entries(listCalls(catalog, id));
    const answers = await Promise.all(asked.map(async ([name, call]) => [name, await get(...call)]));
    const calls = callsPanel(catalog);
    calls.show(...asked.map(([, call]) => call));
    return [
      details(catalog, id, item),
      neighbourColumns(catalog, Object.fromEntries(answers), itemLink),
      !catalog.hasBehaviour && !catalog.isPublic && whatALogWouldShow(),
      siteForm(catalog, [item], reopen),
      calls.element,
    ];
  }
  return loaded(".item", leaving, render, goToItem);
}

function listCalls(catalog, item) {
  const similar = ["v1/similar", { item, k: NEIGHBOURS }];
  if (!catalog.hasBehaviour) return { similar };
  return {
    similar,
    together: ["v1/together", { items: [item], k: NEIGHBOURS }],
    content: ["v1/similar", { item, k: NEIGHBOURS, alpha: 0 }],
  };
}

/** The taste as it was left, with this item liked. */
function tasteLink(id) {
  const { parameters } = parseAddress(lastLink("taste"));
  for (const list of ["likes", "dislikes"]) parameters.delete(list, id);
  parameters.append("likes", id);
  return link("taste", lists(parameters));
}

function details(catalog, id, item) {
  const prose = catalog.prose(item);
  const inOffer = [catalog.price, catalog.brand];
  const leading = catalog.useful.filter((field) => !inOffer.includes(field)).slice(0, LEADING_FIELDS);
  const isOther = (field) => !leading.includes(field) && !["title", "image"].includes(field.role);
  const others = entries(item, catalog.fields.filter(isOther)).filter(([, value]) => value !== prose);
  return h(
    "header.hero",
    picture(catalog, id, item),
    h(
      ".about",
      h(".name", h("h1", { dir: "auto" }, catalog.title(id, item)), offer(catalog, item)),
      prose && h("p.prose", { dir: "auto" }, prose),
      fieldList(entries(item, leading), TAGS),
      h("details.aside", h("summary", plural(others.length, "more field")), fieldList(others, Infinity)),
    ),
    h(
      ".next",
      goToItem(),
      h("a.button", { href: tasteLink(id) }, "Add to the taste"),
      !catalog.isPublic && h("a.button", { href: link("map", { item: id }) }, "See on the map"),
    ),
  );
}

function fieldList(shown, mostTags) {
  function content({ name, role }, value) {
    if (role === "tags") return tagLinks(name, [value].flat(), mostTags);
    const href = role === "link" && webAddress(value);
    return href ? h("a", { href, rel: "noopener noreferrer", target: "_blank" }, value) : fact(value);
  }
  const row = ([field, value]) => h("div", h("dt", label(field.name)), h("dd", content(field, value)));
  return shown.length > 0 && h("dl", shown.map(row));
}

function tagLinks(name, tags, most) {
  const links = tags.map((tag) => h("a.tag", { href: link("search", { [`is.${name}`]: tag }) }, tag));
  const showAll = () => more.replaceWith(...links.slice(most));
  const more = links.length > most && h("button.tag", { onclick: showAll }, `${links.length - most} more`);
  return h("span.tags", links.slice(0, most), more);
}
