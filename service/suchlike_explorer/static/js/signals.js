// A bar of what each signal added to a score.
import { h } from "./dom.js";
import { colour, percent } from "./format.js";

const NAMED = 4;

// The engine's own signals always have the same colour. A catalog's fields take the spare ones as they turn up.
const FIXED = { meaning: 0, content: 0, behaviour: 2, popularity: 5, words: 1 };
const SPARE = [4, 8, 3, 6, 7, 5, 9];
const others = [];

function colourOf(name) {
  if (Object.hasOwn(FIXED, name)) return colour(FIXED[name]);
  if (!others.includes(name)) others.push(name);
  return colour(SPARE[others.indexOf(name) % SPARE.length]);
}

export function signalBar(signals) {
  const parts = Object.entries(signals)
    .filter(([, value]) => value > 0)
    .sort((a, b) => b[1] - a[1]);
  if (!parts.length) return null;
  const total = parts.reduce((sum, [, value]) => sum + value, 0);
  const exact = Object.entries(signals)
    .map(([name, value]) => `${name} ${value.toFixed(3)}`)
    .join(", ");
  const segment = ([name, value]) => h("span", { style: { "--tint": colourOf(name), "flex-grow": value / total } });
  const entry = ([name, value]) =>
    h("span.key", { style: { "--tint": colourOf(name) } }, `${name.replaceAll("_", " ")} ${percent(value / total)}`);
  return h(
    ".signals",
    { title: exact },
    h(".bar", { role: "img", "aria-label": `Signals: ${exact}` }, parts.map(segment)),
    h(
      ".keys",
      { "aria-hidden": true },
      parts
        .slice(0, NAMED)
        .filter(([, value]) => value >= total / 100)
        .map(entry),
    ),
  );
}
