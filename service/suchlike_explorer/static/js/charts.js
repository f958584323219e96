// The charts of an evaluation and of an experiment, by Observable Plot.
import { fill, h } from "./dom.js";
import { percent } from "./format.js";

export const ranged = ({ value, low, high }) => `${percent(value, 1)} (${percent(low, 1)} to ${percent(high, 1)})`;
const tick = (share) => `${+(100 * share).toFixed(2)}%`;
const shareAxis = { grid: true, label: null, tickFormat: tick, ticks: 5, tickSize: 0, zero: true, nice: true };

/** Draws again whenever its width changes. */
function plot(description, options) {
  const element = h(".plot");
  let drawn = 0;
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (!width || width === drawn) return;
    drawn = width;
    requestAnimationFrame(() => {
      const svg = Plot.plot({ width, color: { type: "identity" }, ariaLabel: description, ...options });
      svg.querySelector("style").remove(); // the Content-Security-Policy allows no inline style; charts.css has it
      fill(element, svg);
    });
  }).observe(element);
  return element;
}

/** `points` are { name, colour, strong, dashed, x, value, low, high }. Each name is one line with its interval. */
export function curves(description, points, x, extraMarks = []) {
  const line = (rows) => {
    const { colour, strong, dashed } = rows[0];
    return [
      Plot.areaY(rows, { x: "x", y1: "low", y2: "high", fill: "colour", fillOpacity: strong ? 0.16 : 0.07 }),
      Plot.lineY(rows, {
        x: "x",
        y: "value",
        stroke: () => colour,
        strokeWidth: strong ? 3 : 1.5,
        strokeDasharray: dashed && "4 4",
      }),
      Plot.dot(rows, { x: "x", y: "value", fill: "colour", r: strong ? 3.5 : 2 }),
    ];
  };
  const title = (point) => `${point.name}, ${x.label} ${point.x}\n${ranged(point)}`;
  return plot(description, {
    height: 330,
    marginLeft: 40,
    marginBottom: 40,
    x: {
      ticks: [...new Set(points.map((point) => point.x))],
      tickFormat: String,
      labelAnchor: "center",
      labelArrow: false,
      ...x,
    },
    y: shareAxis,
    marks: [
      [...d3.group(points, ({ name }) => name).values()].map(line),
      extraMarks,
      Plot.tip(points, Plot.pointer({ x: "x", y: "value", title })),
    ],
  });
}

export function level(value, text, colour) {
  return [
    Plot.ruleY([value], { stroke: () => colour, strokeWidth: 2, strokeDasharray: "5 4" }),
    Plot.text([value], {
      y: (y) => y,
      text: () => text,
      frameAnchor: "left",
      dx: 4,
      dy: -10,
      fill: () => colour,
      fontWeight: 600,
    }),
  ];
}

/** `rows` are { name, colour, value }, with `low` and `high` where there is an interval. */
export function bars(description, rows) {
  const end = (row) => row.high ?? row.value;
  return plot(description, {
    height: 36 + rows.length * (rows.length < 8 ? 36 : 30),
    marginTop: 4,
    marginLeft: Math.min(150, 14 + 6.4 * d3.max(rows, ({ name }) => name.length)),
    marginRight: 48,
    x: { ...shareAxis, ticks: 4, nice: false, domain: [0, d3.max(rows, end) || 1] },
    y: { label: null, tickSize: 0, domain: rows.map(({ name }) => name), padding: 0.3 },
    marks: [
      Plot.barX(rows, {
        x: "value",
        y: "name",
        fill: "colour",
        rx: 3,
        title: (row) => ("low" in row ? ranged(row) : null),
      }),
      Plot.ruleY(
        rows.filter((row) => "low" in row),
        { y: "name", x1: "low", x2: "high", stroke: () => "var(--ink)", strokeOpacity: 0.7 },
      ),
      Plot.text(rows, {
        x: end,
        y: "name",
        text: ({ value }) => percent(value, 1),
        textAnchor: "start",
        dx: 6,
        fill: () => "var(--ink)",
      }),
    ],
  });
}

/** `rows` are { name, text, mean, low, high }. Each is drawn against 0, under its name and text. */
export function intervals(description, rows) {
  const reach = d3.max(rows, ({ low, high }) => Math.max(-low, high)) || 1;
  const accent = () => "var(--accent)";
  return plot(description, {
    height: 44 + 48 * rows.length,
    marginTop: 14,
    marginLeft: 14,
    marginRight: 14,
    x: { domain: [-reach, reach], label: null, ticks: 5, tickSize: 0, grid: true, nice: true },
    y: { axis: null, domain: rows.map(({ name }) => name), padding: 0.6 },
    marks: [
      Plot.ruleX([0], { stroke: () => "var(--ink)" }),
      Plot.ruleY(rows, { y: "name", x1: "low", x2: "high", stroke: accent, strokeWidth: 3 }),
      Plot.dot(rows, { y: "name", x: "mean", fill: accent, r: 5 }),
      Plot.text(rows, {
        y: "name",
        text: ({ name, text }) => `${name}: ${text}`,
        frameAnchor: "left",
        dy: -16,
        fill: () => "var(--ink)",
        stroke: () => "var(--card)",
      }),
    ],
  });
}
