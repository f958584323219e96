// An evaluation in words: for each test and each kind of page, whether suchlike beats what a shop would show anyway.
// The explorer and the report share it.
import { bars } from "./charts.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { notice, verdictBadge, withCode } from "./layout.js";
import { FEWEST_USERS, methodCharts } from "./quality-methods.js";

// The stricter test comes first.
const SPLITS = {
  time_cut: {
    title: "A cut in time",
    why: "This is the stricter test, and the nearer to real use: nothing from after the cut is learned from, and new items count.",
  },
  last_item: {
    title: "Each user’s last step",
    why: "This is the usual test in papers. It can flatter, as suchlike still learns from what other people did later.",
  },
};
const TERMS =
  "A hit rate is how often a hidden item is among the first 10 results. The line through a bar is its 95% interval: " +
  "the true rate is very likely within it. “Content alone” ranks by the items’ own fields, with no log, " +
  "and “pair counts” by how often two items were in one basket.";

export function whatALogAdds(status) {
  const adds =
    "With one, suchlike learns what the same people choose, and shows here how often it finds an item that was " +
    "hidden from it, against showing what is popular.";
  const how = status.live_events
    ? ["Events have come since the build. To take them in: ", h("code", "suchlike rebuild DIR")]
    : ["A log needs a user column and an item column: ", h("code", "suchlike build CATALOG --events LOG --out DIR")];
  return notice("There is no log to measure against", h("p", adds), h("p", how));
}

/** `opened` names a split whose charts start open. */
export function quality({ splits, notes, verdict }, opened) {
  const lines = (texts) => texts.map((text) => h("p", withCode(text)));
  if (!splits.length) return notice("Not enough to measure yet", lines([...verdict, ...notes]));
  const ordered = Object.keys(SPLITS).flatMap((name) => splits.filter((split) => split.name === name));
  const charts = (split) =>
    h(
      "details.methods",
      { open: split.name === opened, "data-split": split.name },
      h("summary", `${SPLITS[split.name].title}: every method on the next item`),
      methodCharts(split),
    );
  return [
    notes.length > 0 && h(".notes", lines(notes)),
    h("p.caption", TERMS),
    h(".splits", ordered.map(splitSection)),
    ordered.filter(({ users }) => users >= FEWEST_USERS).map(charts),
  ];
}

function splitSection({ name, description, pages }) {
  const { title, why } = SPLITS[name];
  const header = h("header", h("h2", title), h("p", `${description}. ${why}`));
  return h("section.chart.split", { "data-split": name }, header, pages.map(pageSection));
}

function pageSection({ name, title, task, text, verdict, cases, unit, hit_rate, comparisons }) {
  const rows = [
    { name: "suchlike", colour: "var(--accent)", ...hit_rate },
    ...comparisons.map(({ baseline, hit_rate }) => ({ name: baseline, colour: "var(--other)", ...hit_rate })),
  ];
  // Figures that can tell nothing would be read as a result all the same.
  const tells = comparisons.some(({ verdict }) => verdict !== "too_few");
  const isMixed = ["level", "too_few"].includes(verdict) && comparisons.some(({ verdict }) => verdict === "better");
  return h(
    "section.page",
    { "data-page": name },
    h("h3", title, " ", verdictBadge(isMixed ? "mixed" : verdict)),
    h("p.verdict", text),
    tells && bars(`${title}: hit rate`, rows),
    h("small", withCode(task), ` Measured on ${count(cases)} ${unit}.`),
  );
}
