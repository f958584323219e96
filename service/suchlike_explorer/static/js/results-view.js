// What each scenario's lists have earned, and how its variants compare.
import { link } from "./address.js";
import { callsPanel } from "./calls.js";
import { intervals } from "./charts.js";
import { h } from "./dom.js";
import { amount, count, label, plural } from "./format.js";
import { heading, notice, table, verdictBadge } from "./layout.js";
import { loaded } from "./states.js";

const figure = (number) => number.toLocaleString("en", { maximumSignificantDigits: 3 });
const ranged = ({ mean, low, high }) => figure(mean) + (low === null ? "" : ` (${figure(low)} to ${figure(high)})`);
const day = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export function resultsView({ catalog, parameters, leaving }) {
  const scenario = parameters.get("scenario");
  const calls = callsPanel(catalog);
  calls.show(["v1/results", { scenario }]);
  const showAll = () => h("a.button", { href: link("results") }, "Show all scenarios");

  async function render(get) {
    const answer = await get("v1/results", { scenario });
    const all = scenario ? [answer] : Object.values(answer.scenarios);
    if (!all.length) return noScenarios();
    const [used, unused] = [all.filter(isUsed), all.filter((results) => !isUsed(results))];
    used.sort((a, b) => Object.keys(b.variants).length - Object.keys(a.variants).length);
    return [used.map(scenarioSection), unused.length > 0 && unusedNotice(unused), scenario && showAll()];
  }
  const about = "A click on a list counts for it, and so does that person’s order of the item in the next seven days.";
  return [heading("Results", about), loaded(".earnings", leaving, render, showAll), calls.element];
}

const hasLists = ({ variants, no_user }) => [no_user, ...Object.values(variants)].some(({ lists }) => lists > 0);
const isUsed = (results) => [results, ...results.earlier].some(hasLists);
const editLink = (scenario, text) => h("a", { href: link("rules", { scenario }) }, text);

function noScenarios() {
  const make = h("a.button", { href: link("rules", { edit: "new" }) }, "Make a scenario");
  return notice(
    "There are no scenarios yet",
    h("p", "Results are counted for the lists that pages ask for by name."),
    make,
  );
}

function unusedNotice(unused) {
  const names = unused.map(({ scenario }, at) => [at > 0 && ", ", editLink(scenario, scenario)]);
  const how = [
    "Ask with ",
    h("code", "scenario="),
    ", and send the answer’s ",
    h("code", "list_id"),
    " with each click.",
  ];
  return notice("No list has been served yet", h("p", "under ", names, "."), h("p", how));
}

function scenarioSection(results) {
  const { scenario, since, earlier } = results;
  const past = (round) => h("details.aside", h("summary", `The round from ${day(round.since)}`), roundBody(round));
  return h(
    "section.chart",
    { "data-scenario": scenario },
    h("header", h("h2", scenario), h("p", `Since ${day(since)} · `, editLink(scenario, "Edit"))),
    roundBody(results),
    earlier.map(past),
  );
}

function roundBody({ variants, verdict, measure, no_user, switched }) {
  const totals = ({ lists, clicks, orders, value }) => [count(lists), count(clicks), count(orders), amount(value)];
  const row = ([name, variant]) => [
    [h("b", name), " ", variant.verdict && verdictBadge(variant.verdict)],
    count(variant.people),
    ...totals(variant),
    variant.people && variant.per_person[measure] ? ranged(variant.per_person[measure]) : "–",
  ];
  const rows = Object.entries(variants).map(row);
  if (no_user.lists) rows.push(["With no user, so not compared", "–", ...totals(no_user), "–"]);
  const names = [
    "Variant",
    "People",
    "Lists",
    "Clicks",
    "Orders",
    "Value",
    `${label(measure)} per person (95% interval)`,
  ];
  return [
    h("p.verdict", verdict),
    table(names, rows),
    differences(variants, measure),
    switched > 0 &&
      h("small", `${plural(switched, "visitor")} saw two variants before logging in, and count in their first.`),
  ];
}

function differences(variants, measure) {
  const rows = Object.entries(variants)
    .filter(([, { difference }]) => difference?.low != null)
    .map(([name, { difference }]) => ({ name, ...difference, text: ranged(difference) }));
  if (!rows.length) return null;
  const [first] = Object.entries(variants).find(([, { verdict }]) => verdict === null);
  const title = `The difference from ${first}, in ${measure} per person`;
  const about =
    "There is a verdict once an interval leaves out 0. These hold however often you look, so they are wide.";
  return h("figure.difference", h("h3", title), intervals(title, rows), h("small", about));
}
