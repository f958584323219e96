// An item's neighbours by content, by behaviour and by the blend, side by side.
import { h } from "./dom.js";
import { notice } from "./layout.js";

export const WAYS = [
  { name: "content", alpha: 0, title: "By content", about: "What the items are" },
  { name: "behaviour", alpha: 1, title: "By behaviour", about: "What the same people choose" },
  { name: "blend", alpha: null, title: "The blend", about: "What the API answers by default" },
];

export const needsLog = () =>
  notice("No behaviour yet", h("p", "Build with ", h("code", "--events LOG"), " to see what the same people choose."));

/** `listOf(way)` gives a column's content. */
export function neighbourColumns(listOf) {
  const column = (way) => h(`section.way.${way.name}`, h("header", h("h2", way.title), h("p", way.about)), listOf(way));
  return h(".ways", { onpointerover: echo, onfocusin: echo, onpointerleave: echo }, WAYS.map(column));
}

/** Lights up, in every column, the item that is pointed at. */
function echo({ target, currentTarget }) {
  const id = target.closest(".card")?.dataset.id;
  for (const card of currentTarget.querySelectorAll(".card")) card.classList.toggle("echo", card.dataset.id === id);
}
