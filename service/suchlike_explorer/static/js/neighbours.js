// An item's lists side by side: what to have instead, and what goes with it. The explorer and the report share them.
import { cards } from "./card.js";
import { h } from "./dom.js";
import { columns } from "./layout.js";

const LISTS = [
  { name: "similar", title: "Similar", about: "What to have instead" },
  { name: "together", title: "Together", about: "What goes with it" },
  { name: "content", title: "By content alone", about: "Similar, as if there were no log" },
];

// What stood in, by the `fallback` of an answer from `together`.
const STAND_INS = {
  neighbours: "Nobody has had this item with another, so these go with items that are like it.",
  sessions: "No order has this item with another, so these were looked at in the same visits.",
  content: "The log has no orders or visits with two items, so these are only alike.",
};
const POPULAR = "Nothing is known to go with this item, so these are what is popular.";

export const estimate = (text) => h("p.estimate", h("b", "An estimate. "), text);

export const whatALogWouldShow = () =>
  h(
    "p.caption",
    "With a log, this would also show what people choose together. Build with ",
    h("code", "--events LOG"),
    ".",
  );

/** `answers` has the results of each list by name. One that only repeats "similar" is left out. */
export function neighbourColumns(catalog, answers, href) {
  const ids = (name) => JSON.stringify(answers[name].results.map(({ id }) => id));
  const isShown = ({ name }) => answers[name] && (name === "similar" || ids(name) !== ids("similar"));
  function column(list) {
    const answer = answers[list.name];
    const standIn = STAND_INS[answer.fallback];
    const options = { href, brief: true, plain: answer.fallback && !standIn, empty: "Nothing is like this item." };
    return { ...list, body: [answer.fallback && estimate(standIn ?? POPULAR), cards(catalog, answer, options)] };
  }
  return columns(LISTS.filter(isShown).map(column));
}
