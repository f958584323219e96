// A taste in words and bars.
import { h } from "./dom.js";
import { colour, label, percent, plural } from "./format.js";

const FIELDS = 2;
const TAGS = 5;
const LATEST = 8;

export function profileSummary({ text, tags, likes, dislikes }) {
  if (!likes.length && !dislikes.length) return null;
  const row = ([tag, share], at) =>
    h("li", { style: { "--tint": colour(at), "--share": percent(share) } }, h("span", tag), h("small", percent(share)));
  const field = ([name, shares]) => [h("h3", label(name)), h("ul.shares", Object.entries(shares).slice(0, TAGS).map(row))];
  return [h("p.words", label(text)), Object.entries(tags).slice(0, FIELDS).map(field)];
}

export function userHistory(taste, { likes }) {
  const stored = likes.filter(({ id }) => !taste.likes.includes(id));
  const latest = stored.slice(-LATEST).reverse().map(({ title }) => h("li", title));
  return stored.length > 0 && h("details.history", h("summary", `${plural(stored.length, "item")} liked. The latest:`), h("ul", latest));
}
