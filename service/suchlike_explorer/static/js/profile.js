// A taste in words and bars.
import { h } from "./dom.js";
import { colour, label, percent } from "./format.js";

const FIELDS = 2;
const TAGS = 5;
const LATEST = 5;

export function profileSummary(catalog, { text, tags, likes, dislikes }) {
  if (!likes.length && !dislikes.length) return null;
  const row = ([tag, share], at) =>
    h("li", { style: { "--tint": colour(at), "--share": percent(share) } }, h("span", tag), h("small", percent(share)));
  const field = (name, shares) => [
    h("h3", label(name)),
    h("ul.shares", Object.entries(shares).slice(0, TAGS).map(row)),
  ];
  const leading = catalog.tagFields.filter(({ name }) => Object.hasOwn(tags, name)).slice(0, FIELDS);
  return [h("p.words", label(text)), leading.map(({ name }) => field(name, tags[name]))];
}

export function userHistory(taste, { likes }) {
  const stored = likes.filter(({ id }) => !taste.likes.includes(id));
  const latest = stored
    .slice(-LATEST)
    .reverse()
    .map(({ title }) => h("li", title));
  return (
    stored.length > 0 && h("details.history", { open: true }, h("summary", "This user’s latest items"), h("ul", latest))
  );
}
