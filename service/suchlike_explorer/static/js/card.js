import { entries, isRanged } from "./catalog.js";
import { h } from "./dom.js";
import { amount, fact, label } from "./format.js";
import { notice } from "./layout.js";
import { picture } from "./pictures.js";
import { signalBar } from "./signals.js";

const TAGS = 4;
const FACTS = 2;

/** The price and the brand, if the item has either. */
export function offer(catalog, item) {
  const [price] = entries(item, [catalog.price]).map(([{ name }, value]) =>
    h("b.price", { title: name }, amount(value)),
  );
  const [brand] = entries(item, [catalog.brand]).map(([, value]) => h("span", [value].flat().join(", ")));
  return (price || brand) && h("p.offer", price, brand);
}

function facts(catalog, item, title) {
  const shown = entries(item, catalog.useful.filter(isRanged))
    .filter(([, value]) => !title.includes(`(${value})`))
    .slice(0, FACTS);
  const named = (name) => (/year/i.test(name) ? "" : `${label(name)} `);
  const texts = shown.map(([{ name }, value]) => named(name) + fact(value).replace(/T\d\d:.*/, ""));
  return !catalog.price && texts.length > 0 && h("p.facts", texts.join(" · "));
}

/**
 * Options: `href(id)` links the title, `actions(hit, title)` adds buttons, `note(hit)` adds a caveat,
 * and `brief` leaves out the prose.
 */
export function card(catalog, hit, { href, actions, note, brief } = {}) {
  const title = catalog.title(hit.id, hit.item);
  const tags = catalog.tags(hit.item).map(([name, tag]) => h("span.tag", { title: name }, tag));
  const exact = `Score ${hit.score}; content cosine ${hit.similarity}`;
  const score = h("span.score", { title: exact }, `score ${hit.score.toFixed(2)}`);
  const prose = !brief && catalog.prose(hit.item);
  return h(
    "li.card",
    { "data-id": hit.id },
    picture(catalog, hit.id, hit.item),
    h(
      ".about",
      h("h3", { dir: "auto" }, href ? h("a", { href: href(hit.id) }, title) : title),
      offer(catalog, hit.item),
      facts(catalog, hit.item, title),
      tags.length > 0 && h("p.tags", tags.slice(0, TAGS)),
    ),
    prose && h("p.prose", { dir: "auto" }, prose),
    h(".why", score, h("p", hit.why.text), note?.(hit), signalBar(hit.why.signals)),
    actions && h(".actions", actions(hit, title)),
  );
}

/** Takes the options of `card`; `empty` is the text for no results, and `plain` hides scores and reasons. */
export function cards(catalog, { results }, options = {}) {
  if (!results.length) return notice("Nothing to show", h("p", options.empty ?? "No item fits."));
  const list = h(
    options.brief ? "ol.cards.list" : "ol.cards",
    results.map((hit) => card(catalog, hit, options)),
  );
  list.classList.toggle("plain", Boolean(options.plain));
  return list;
}
