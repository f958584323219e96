import { isRanged } from "./catalog.js";
import { label } from "./format.js";

/** The [sort, text] of each order that a search can have, with the present one among them. */
export function sortOrders(catalog, present) {
  const both = ({ name, role }) => [
    [name, `${label(name)}, ${role === "date" ? "oldest" : "lowest"} first`],
    [`-${name}`, `${label(name)}, ${role === "date" ? "newest" : "highest"} first`],
  ];
  const byTitle = catalog.withRole("title").map(({ name }) => [name, `${label(name)}, A to Z`]);
  const all = [...catalog.filterable.filter(isRanged).flatMap(both), ...byTitle];
  return !present || all.some(([sort]) => sort === present) ? all : [...all, [present, present]];
}
