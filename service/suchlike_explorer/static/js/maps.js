// The content map and the behaviour map, side by side, with their controls. The explorer and the report share them.
import { fill, h } from "./dom.js";
import { colour, count, label, percent } from "./format.js";
import { select } from "./layout.js";
import { needsLog } from "./neighbours.js";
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
    this.scatters = [];
    this.legend = h(".legend");
    const pane = (title, space) => {
      if (!space) return h("section.pane", h("header", h("h2", title)), needsLog());
      const scatter = new Scatter(space, data.titles, `Map of ${title}`, (point) => onPick(data.ids[point] ?? null));
      this.scatters.push(scatter);
      return h("section.pane", h("header", h("h2", title), h("p", describe(space))), scatter.element);
    };
    const sampled =
      data.ids.length < data.items &&
      h("p.caption", `A sample: ${count(data.ids.length)} of ${count(data.items)} items.`);
    this.element = h(
      ".maps",
      this.legend,
      h(".panes", pane("Content", data.content), pane("Behaviour", data.behaviour)),
      sampled,
    );
  }

  /** A menu of the tag fields, which also colours the maps for the first time. */
  colourMenu(name, onChange) {
    const names = this.data.tags.map(({ field }) => field);
    const start = names.includes(name) ? name : names[0];
    this.colourBy(start);
    const changed = (field) => onChange(field, this.colourBy(field));
    return (
      names.length > 0 &&
      select(
        "Colour by",
        names.map((field) => [field, label(field)]),
        start,
        changed,
      )
    );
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

  /** Marks an item and its neighbours on both maps. */
  mark(id, neighbours = []) {
    const marked = this.points.has(id) ? [id, ...neighbours].map((one) => this.points.get(one)) : [];
    this.update({ marked: marked.filter((point) => point !== undefined) });
  }

  update(changes = {}) {
    for (const scatter of this.scatters) Object.assign(scatter, changes).redraw();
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
