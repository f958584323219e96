import { h } from "./dom.js";
import { label } from "./format.js";
import { notice } from "./layout.js";
import { signalBar } from "./signals.js";

const TAGS = 4;
const FACTS = 2;

/** The item's image, or its initials where there is none or it fails to load. */
export function picture(catalog, id, item) {
  const words = catalog.title(id, item).match(/[\p{L}\p{N}]+/gu) ?? [];
  const initials = words
    .filter((word, at) => !at || /^\p{Lu}/u.test(word))
    .slice(0, 2)
    .map((word) => [...word][0]);
  const src = catalog.image(item);
  const image = src && h("img", { alt: "", loading: "lazy", src, onerror: () => image.remove() });
  return h(".picture", { "aria-hidden": true, style: { "--tint": catalog.tint(item) } }, initials.join(""), image);
}

export const fact = (value) => (typeof value === "number" ? String(+value.toPrecision(12)) : String(value));

function facts(catalog, item, title) {
  const entries = catalog
    .entries(item, "number", "date")
    .filter(([, value]) => !title.includes(`(${value})`))
    .slice(0, FACTS);
  const named = (name) => (/^year$/i.test(name) ? "" : `${label(name)} `);
  const texts = entries.map(([name, value]) => named(name) + fact(value).replace(/T\d\d:.*/, ""));
  return texts.length > 0 && h("p.facts", texts.join(" · "));
}

/** Options: `href(id)` links the title, `actions(hit, title)` adds buttons, `brief` leaves out the prose. */
export function card(catalog, hit, { href, actions, brief } = {}) {
  const title = catalog.title(hit.id, hit.item);
  const tags = catalog.tags(hit.item).slice(0, TAGS);
  const prose = !brief && catalog.prose(hit.item);
  return h(
    "li.card",
    { "data-id": hit.id },
    picture(catalog, hit.id, hit.item),
    h(
      ".about",
      h("h3", { dir: "auto" }, href ? h("a", { href: href(hit.id) }, title) : title),
      facts(catalog, hit.item, title),
      tags.length > 0 &&
        h(
          "p.tags",
          tags.map(([name, value]) => h("span.tag", { title: name }, value)),
        ),
    ),
    h("span.score", { title: `Score ${hit.score}; content cosine ${hit.similarity}` }, hit.score.toFixed(2)),
    prose && h("p.prose", { dir: "auto" }, prose),
    h(".why", h("p", hit.why.text), signalBar(hit.why.signals)),
    actions && h(".actions", actions(hit, title)),
  );
}

export function cards(catalog, { results, fallback }, options = {}) {
  if (!results.length) return notice("Nothing to show", h("p", options.empty ?? "No item fits."));
  const list = h(
    options.brief ? "ol.cards.list" : "ol.cards",
    results.map((hit) => card(catalog, hit, options)),
  );
  list.classList.toggle("fallback", Boolean(fallback));
  return list;
}
