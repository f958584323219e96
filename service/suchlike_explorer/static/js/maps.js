// The content map and the behaviour map, side by side, with their controls. The explorer and the report share them.
import { fill, h } from "./dom.js";
import { colour, count, label, percent, plural } from "./format.js";
import { select } from "./layout.js";
import { Scatter } from "./scatter.js";

export const METHODS = [
  ["tsne", "t-SNE"],
  ["pca", "PCA"],
];

export class Maps {
  /** `data` is the answer of /v1/map. `onPick` gets an id, or null for a click on nothing. */
  constructor(data, onPick) {
    this.data = data;
    this.points = new Map(data.ids.map((id, point) => [id, point]));
    this.scatters = new Map(); // by the name of the space
    this.legend = h(".legend");
    const pane = (name) => {
      const estimated = name === "behaviour" ? data.estimated : [];
      const pick = (point) => onPick(data.ids[point] ?? null);
      const scatter = new Scatter({ ...data[name], estimated }, data.titles, `Map by ${name}`, pick);
      this.scatters.set(name, scatter);
      const header = h("header", h("h2", label(name)), h("p", describe(data[name])));
      return h("section.pane", header, scatter.element, describeEstimates(estimated));
    };
    const sampled =
      data.ids.length < data.items &&
      h("p.caption", `A sample: ${count(data.ids.length)} of ${count(data.items)} items.`);
    const panes = ["content", "behaviour"].filter((name) => data[name]).map(pane);
    const hint = h("p.caption.for-touch", "Move or zoom a map with two fingers.");
    this.element = h(".maps", this.legend, h(".panes", panes), hint, sampled);
  }

  /** Whether the item's place by behaviour comes from its content alone. */
  isEstimated(id) {
    return this.data.estimated[this.points.get(id)] ?? false;
  }

  /** A menu of the tag fields, the useful ones first, which also colours the maps for the first time. */
  colourMenu(catalog, name, onChange) {
    const all = this.data.tags.map(({ field }) => field);
    const useful = catalog.tagFields.map(({ name }) => name).filter((field) => all.includes(field));
    const names = [...new Set([...useful, ...all])];
    const start = names.includes(name) ? name : names[0];
    this.colourBy(start);
    const options = names.map((field) => [field, label(field)]);
    return names.length > 0 && select("Colour by", options, start, (field) => onChange(field, this.colourBy(field)));
  }

  /** An item with several of the listed tags takes the colour of the rarest. `only` lights up one tag. */
  colourBy(name, only = null) {
    const { values = [], bits = [] } = this.data.tags.find(({ field }) => field === name) ?? {};
    const groups = [{ colour: "var(--other)", dim: only !== null }, ...values.map((_, at) => ({ colour: colour(at) }))];
    for (const group of groups) group.points = [];
    for (const point of this.data.ids.keys())
      groups[32 - Math.clz32(bits[point] & (only === null ? -1 : 1 << only))].points.push(point);
    const entry = (value, at) => {
      const onclick = () => {
        this.colourBy(name, at === only ? null : at);
        this.legend.children[at].focus();
      };
      return h("button.key", { style: { "--tint": colour(at) }, "aria-pressed": at === only, onclick }, value);
    };
    const other = bits.includes(0) && h("span.key", { style: { "--tint": "var(--other)" } }, "Other");
    fill(this.legend, values.map(entry), other);
    this.update({ groups });
  }

  /** Marks an item, and on each map the ids that `neighbours` has under that space's name. */
  mark(id, neighbours = {}) {
    for (const [name, scatter] of this.scatters) {
      const ids = this.points.has(id) ? [id, ...(neighbours[name] ?? [])] : [];
      scatter.mark(ids.filter((one) => this.points.has(one)).map((one) => this.points.get(one)));
    }
  }

  update(changes = {}) {
    for (const scatter of this.scatters.values()) Object.assign(scatter, changes).redraw();
  }

  /** A canvas does not follow the theme by itself. */
  followTheme(signal) {
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.update(), { signal });
    document.addEventListener("themechange", () => this.update(), { signal });
  }
}

function describe({ variance }) {
  if (!variance) return "Close points are alike; long distances mean little";
  return `The axes explain ${percent(variance[0], 1)} and ${percent(variance[1], 1)} of the variance`;
}

function describeEstimates(estimated) {
  const items = estimated.filter(Boolean).length;
  return (
    items > 0 && h("p.rings", `Rings are estimates from content: ${plural(items, "item")} that nobody has chosen.`)
  );
}
