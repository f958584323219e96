// An evaluation as figures, charts and a table. The explorer and the report share it.
import { bars, curves, level, ranged } from "./charts.js";
import { fill, h } from "./dom.js";
import { PALETTE_SIZE, colour, count, percent, plural } from "./format.js";
import { notice, select, table } from "./layout.js";

const K = 10;
const FEWEST_USERS = 10;
const SPLITS = { last_item: "Each user’s last item", time_cut: "A cut in time" };
const MEANINGS = {
  suchlike: "What the API answers by default",
  content: "Items whose fields are like the history’s",
  sequence: "What people chose next",
  "co-occurrence": "What the same people chose at about the same time",
  "two steps": "Co-occurrence, followed twice",
  lent: "Behaviour borrowed from items with like content",
  links: "A fixed sum of the item-to-item signals",
  "behaviour vectors": "Items close to the history on the behaviour map",
  popular: "The same popular items for everyone",
  random: "Chance",
};

const atK = (method) => method.at.find(({ k }) => k === K);
const chart = (title, about, ...body) => h("figure.chart", h("h2", title), h("p", about), body);

export function whatALogAdds() {
  const adds =
    "With one, suchlike learns what the same people choose, blends that with content, and shows here how often " +
    "each signal finds an item that was hidden from it, against recommending what is popular.";
  const how = [
    "A log needs a user column and an item column: ",
    h("code", "suchlike build CATALOG --events LOG --out DIR"),
  ];
  return notice("There is no log to measure against", h("p", adds), h("p", how));
}

export function quality({ splits, notes, verdict = [] }, chosen, onChoose = () => {}) {
  if (!splits.length) return notice("Not measured yet", ...[...verdict, ...notes].map((line) => h("p", line)));
  const body = h("div");
  const show = (name) => fill(body, splitSection(splits.find((split) => split.name === name) ?? splits[0]));
  const options = splits.map(({ name }) => [name, SPLITS[name]]);
  show(chosen);
  const menu = select("Hide", options, chosen, (name) => onChoose(name, show(name)));
  return [
    h(
      ".toolbar",
      menu,
      notes.map((note) => h("strong", note)),
    ),
    body,
  ];
}

function splitSection(split) {
  const verdicts = (split.pages ?? []).map(({ title, text }) => h("p", h("strong", `${title}. `), text));
  if (!split.methods.length) return [h("p.caption", `${split.description}.`), verdicts];
  const methods = split.methods.map(styled()).sort((a, b) => atK(b).hit_rate.value - atK(a).hit_rate.value);
  const compared = (title, about, estimate) =>
    chart(
      title,
      about,
      bars(
        title,
        methods.map((method) => ({ ...method, ...estimate(method) })),
      ),
    );
  const subset = (title, users, kind, estimate) =>
    users >= FEWEST_USERS
      ? compared(title, `Hit rate at ${K} for the ${count(users)} users whose hidden item ${kind}.`, estimate)
      : chart(
          title,
          `${users ? `Only ${plural(users, "user")}` : "No user"} had a hidden item that ${kind}: too few to measure.`,
        );
  return [
    h("p.caption", `${split.description}. Trained on the rest, suchlike ranks by ${split.ranking}. Intervals are 95%.`),
    verdicts,
    figures(split, methods),
    h(
      ".charts",
      chart("Hit rate against k", "How often the hidden item is among the first k results.", hitRates(methods)),
      compared(
        `Hit rate at ${K}`,
        "The blend, each signal alone, and the baselines.",
        (method) => atK(method).hit_rate,
      ),
      split.alphas.length > 0 &&
        chart(
          "The alpha sweep",
          `Hit rate at ${K} of a fixed mix: 0 is all content, 1 all behaviour.`,
          sweep(split, methods),
        ),
      compared("Coverage", `The share of the catalog that is in someone’s first ${K}.`, (method) => ({
        value: atK(method).coverage,
      })),
      subset("Rarely seen items", split.rare_users, "had one to five users", ({ rare }) => rare),
      subset("New items", split.new_users, "was new to the log", (method) => method.new),
      h("figure.chart.wide", h("h2", `Every figure at ${K}`), figureTable(methods)),
    ),
  ];
}

function styled() {
  let signals = 0;
  return (method) => {
    const [strong, dashed] = [method.kind === "blend", method.kind === "baseline"];
    const grey = method.name === "popular" ? "var(--soft)" : "var(--other)";
    return {
      ...method,
      strong,
      dashed,
      colour: strong ? "var(--accent)" : dashed ? grey : colour(1 + (signals++ % (PALETTE_SIZE - 1))),
    };
  };
}

function figures(split, methods) {
  const [blend, popular] = [methods.find(({ strong }) => strong), methods.find(({ name }) => name === "popular")].map(
    atK,
  );
  const figure = (value, name, detail) => h("li", h("strong", value), name, h("small", detail));
  const { value, low, high } = blend.hit_rate;
  const times = popular.hit_rate.value > 0 ? `${(value / popular.hit_rate.value).toFixed(1)}×` : "–";
  return h(
    "ul.figures",
    figure(percent(value, 1), `find their item in the first ${K}`, `${percent(low, 1)} to ${percent(high, 1)}`),
    figure(times, "the hit rate of popular items", `which is ${percent(popular.hit_rate.value, 1)}`),
    figure(
      percent(blend.coverage),
      "of the catalog is shown",
      `against ${percent(popular.coverage)} for popular items`,
    ),
    figure(count(split.users), "users scored", "each over the whole catalog"),
  );
}

function hitRates(methods) {
  const points = methods.flatMap((method) => method.at.map(({ k, hit_rate }) => ({ ...method, x: k, ...hit_rate })));
  const keys = methods.map(({ name, colour }) => h("span.key", { style: { "--tint": colour } }, name));
  return [h(".legend", keys), curves("Hit rate against k", points.reverse(), { type: "log", label: "k" })];
}

function sweep({ alphas }, methods) {
  const points = alphas.map(({ alpha, hit_rate }) => ({
    name: "fixed mix",
    colour: colour(2),
    strong: true,
    x: alpha,
    ...hit_rate,
  }));
  const blend = methods.find(({ strong }) => strong);
  return curves(
    "Hit rate against alpha",
    points,
    { label: "alpha" },
    level(atK(blend).hit_rate.value, "suchlike’s default", blend.colour),
  );
}

function figureTable(methods) {
  const row = (method) => {
    const { hit_rate, ndcg, mrr, coverage, novelty, diversity } = atK(method);
    const means = [
      ndcg.value.toFixed(3),
      mrr.value.toFixed(3),
      percent(coverage),
      novelty.value.toFixed(1),
      diversity.value.toFixed(2),
    ];
    return [
      h("span.key", { style: { "--tint": method.colour } }, method.name),
      MEANINGS[method.name],
      ranged(hit_rate),
      ...means,
    ];
  };
  return table(
    ["Method", "What it recommends", "Hit rate", "NDCG", "MRR", "Coverage", "Novelty (bits)", "Diversity"],
    methods.map(row),
  );
}
