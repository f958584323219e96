// Each way of ranking on one split's next items, as charts and a table.
import { bars, curves, level, ranged } from "./charts.js";
import { h } from "./dom.js";
import { PALETTE_SIZE, colour, count, percent, plural } from "./format.js";
import { table } from "./layout.js";

const K = 10;
// With fewer users than this the evaluation gives no verdict, and a chart would only mislead.
export const FEWEST_USERS = 30;
const TERMS =
  "NDCG and MRR are like the hit rate, but give more for a hit near the top. Coverage is the share of the catalog " +
  "that anyone is shown. Novelty is higher for rarer items, and diversity for lists of less alike ones.";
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

export function methodCharts(split) {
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
    h(
      "p.caption",
      `Scored on ${plural(split.users, "user")}. Trained on the rest, suchlike ranks by ${split.ranking}.`,
    ),
    h(
      ".charts",
      chart("Hit rate against k", "How often the hidden item is among the first k results.", hitRates(methods)),
      compared(
        `Hit rate at ${K}`,
        "suchlike, each of its signals alone, and the baselines. The table below says what each is.",
        (method) => atK(method).hit_rate,
      ),
      split.alphas.length > 0 &&
        chart(
          "Content against behaviour",
          `Hit rate at ${K} of a fixed mix, by alpha: 0 is all content, 1 all behaviour.`,
          sweep(split, methods),
        ),
      compared("Coverage", `The share of the catalog that is in someone’s first ${K}.`, (method) => ({
        value: atK(method).coverage,
      })),
      subset("Rarely seen items", split.rare_users, "had one to five users", ({ rare }) => rare),
      subset("New items", split.new_users, "was new to the log", (method) => method.new),
      h("figure.chart.wide", h("h2", `Every figure at ${K}`), h("p", TERMS), figureTable(methods)),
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
    [
      "Method",
      "What it recommends",
      "Hit rate (95% interval)",
      "NDCG",
      "MRR",
      "Coverage",
      "Novelty (bits)",
      "Diversity",
    ],
    methods.map(row),
  );
}
