// A taste in words and bars, and what is on record of a user.
import { h } from "./dom.js";
import { colour, label, percent, plural } from "./format.js";

const FIELDS = 2;
const TAGS = 5;
const LATEST = 5;

export function profileWords({ text, likes }) {
  return likes.length > 0 && h("p.words", label(text));
}

export function profileBars(catalog, { tags }) {
  const row = ([tag, share], at) =>
    h("li", { style: { "--tint": colour(at), "--share": percent(share) } }, h("span", tag), h("small", percent(share)));
  const field = ({ name }) => [
    h("h3", label(name)),
    h("ul.shares", Object.entries(tags[name]).slice(0, TAGS).map(row)),
  ];
  const leading = [...catalog.tagFields, catalog.brand].filter((field) => field && Object.hasOwn(tags, field.name));
  return leading.slice(0, FIELDS).map(field);
}

/** The second argument is the profile of the user alone, without what was liked on this page. */
export function userHistory(user, { likes, dislikes, total_likes, total_dislikes }) {
  const told = (...text) => h("p", { role: "status" }, text);
  if (!total_likes && !total_dislikes) return h(".history", told(`Nothing is known of the user “${user}”.`));
  function latest(items, total, noun) {
    const titles = items
      .slice(-LATEST)
      .reverse()
      .map(({ title }) => h("li", title));
    const name = total > titles.length ? `The latest ${plural(titles.length, noun)}` : label(`${noun}s`);
    return titles.length > 0 && h("details", h("summary", name), h("ul", titles));
  }
  return h(
    ".history",
    told(`“${user}” has ${plural(total_likes, "like")} and ${plural(total_dislikes, "dislike")}.`),
    latest(likes, total_likes, "like"),
    latest(dislikes, total_dislikes, "dislike"),
  );
}
