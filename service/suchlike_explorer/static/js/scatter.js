// One zoomable map. It is a canvas, as tens of thousands of SVG circles would not be smooth.
import { fill, h } from "./dom.js";
import { drawDots, drawLabels, drawMarks, drawRings } from "./drawing.js";

const MARGIN = 22;
const REACH = 14;
const LABEL_CELL = [210, 115];
const ROUND_UP_TO = 5000; // more points than this in view are drawn as squares, which is far quicker

export class Scatter {
  groups = []; // [{ colour, points, dim }], drawn in order
  marked = []; // the picked point, then its neighbours
  view = d3.zoomIdentity;

  /** `space` has x and y between 0 and 1, null for an item with no place, and says which are `estimated`. */
  constructor(space, titles, name, onPick) {
    Object.assign(this, { x: space.x, y: space.y, estimated: space.estimated, titles, name });
    const placed = d3.range(titles.length).filter((point) => this.x[point] !== null);
    this.tree = d3.quadtree(
      placed,
      (point) => this.x[point],
      (point) => this.y[point],
    );
    this.radius = Math.max(0.9, Math.min(4.2, 90 / Math.sqrt(placed.length)));
    this.canvas = h("canvas", {
      tabindex: 0,
      role: "img",
      "aria-label": name,
      onpointermove: (event) => this.hover(event),
      onpointerleave: () => (this.tip.hidden = true),
      onclick: (event) => onPick(this.pointAt(event)),
      onkeydown: (event) => this.press(event),
    });
    this.tip = h(".tip", { hidden: true });
    this.zoom = d3
      .zoom()
      .scaleExtent([1, 200])
      .filter(movesMap)
      .on("zoom", ({ transform }) => this.redraw((this.view = transform)));
    this.selection = d3.select(this.canvas).call(this.zoom.touchable(true));
    const button = (text, title, onclick) => h("button", { onclick, title, "aria-label": title }, text);
    const buttons = [
      button("+", "Zoom in", () => this.scale(1.6)),
      button("−", "Zoom out", () => this.scale(1 / 1.6)),
      button("↺", "Show all", () => this.reset()),
    ];
    this.element = h(".scatter", this.canvas, this.tip, h(".zoom", buttons));
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
  }

  /** Marks a point and its neighbours, and moves the map if any of them is out of view. */
  mark(points) {
    this.marked = this.x[points[0]] == null ? [] : points.filter((point) => this.x[point] !== null);
    if (!this.marked.every((point) => this.isInView(point, this.frame()))) this.showMarked();
    this.redraw();
  }

  showMarked() {
    const { width, height, side } = this.frame();
    if (!width) return;
    const [left, right] = d3.extent(this.marked, (point) => this.x[point] * side);
    const [top, bottom] = d3.extent(this.marked, (point) => this.y[point] * side);
    const fitting = Math.min((width - 4 * MARGIN) / (right - left), (height - 4 * MARGIN) / (bottom - top));
    const view = d3.zoomIdentity
      .translate(width / 2, height / 2)
      .scale(Math.max(1, Math.min(this.view.k, fitting)))
      .translate(-(width - side + left + right) / 2, -(height - side + top + bottom) / 2);
    this.zoom.transform(this.selection, view);
  }

  scale(factor) {
    this.zoom.scaleBy(this.selection, factor);
  }

  reset() {
    this.zoom.transform(this.selection, d3.zoomIdentity);
  }

  press(event) {
    const move = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const factor = { "+": 1.6, "=": 1.6, "-": 1 / 1.6 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(move || factor)) return;
    event.preventDefault();
    if (move) this.zoom.translateBy(this.selection, ...move.map((step) => (60 * step) / this.view.k));
    else this.scale(factor);
  }

  /** The pixel of a point is (left + x × size, top + y × size). */
  frame() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const side = Math.min(width, height) - 2 * MARGIN;
    const [left, top] = this.view.apply([(width - side) / 2, (height - side) / 2]);
    return { width, height, side, left, top, size: side * this.view.k };
  }

  pixel(point, { left, top, size }) {
    return [left + this.x[point] * size, top + this.y[point] * size];
  }

  isInView(point, frame) {
    const [x, y] = this.pixel(point, frame);
    return this.x[point] !== null && x > 0 && y > 0 && x < frame.width && y < frame.height;
  }

  title(point) {
    return this.titles[point] + (this.estimated[point] ? " (estimate)" : "");
  }

  pointAt({ offsetX, offsetY }) {
    const { left, top, size } = this.frame();
    return this.tree.find((offsetX - left) / size, (offsetY - top) / size, REACH / size);
  }

  hover(event) {
    const point = event.buttons ? undefined : this.pointAt(event);
    this.tip.hidden = point === undefined;
    if (point === undefined) return;
    const onRight = event.offsetX > this.canvas.clientWidth / 2;
    const translate = `${onRight ? "calc(-100% - 10px)" : "10px"} -120%`;
    Object.assign(fill(this.tip, this.title(point)).style, {
      left: `${event.offsetX}px`,
      top: `${event.offsetY}px`,
      translate,
    });
  }

  redraw() {
    this.waiting ||= requestAnimationFrame(() => {
      this.waiting = 0;
      if (this.canvas.clientWidth) this.draw();
    });
  }

  draw() {
    const frame = this.frame();
    const ratio = devicePixelRatio;
    [this.canvas.width, this.canvas.height] = [frame.width * ratio, frame.height * ratio];
    const pen = this.canvas.getContext("2d");
    pen.scale(ratio, ratio);
    const paint = (colour) => {
      this.canvas.style.color = colour;
      return getComputedStyle(this.canvas).color;
    };
    const at = (point) => this.pixel(point, frame);
    const inView = (point) => this.isInView(point, frame);
    const groups = this.groups.map((group) => ({ ...group, points: group.points.filter(inView) }));
    const { marked } = this;
    const radius = Math.min(6, this.radius * this.view.k ** 0.4);
    const isRound = d3.sum(groups, ({ points }) => points.length) <= ROUND_UP_TO;
    for (const { colour, points, dim } of groups) {
      pen.fillStyle = pen.strokeStyle = paint(colour);
      pen.globalAlpha = dim ? 0.12 : marked.length ? 0.45 : 0.85;
      drawDots(pen, points.filter((point) => !this.estimated[point]).map(at), radius, isRound);
      drawRings(pen, points.filter((point) => this.estimated[point]).map(at), radius);
    }
    const colours = { ink: paint("var(--ink)"), paper: paint("var(--card)"), accent: paint("var(--accent)") };
    drawMarks(pen, marked.map(at), colours);
    const named = marked.length ? marked.filter(inView) : landmarks(groups, at);
    const labels = named.map((point) => [this.titles[point], ...at(point)]);
    drawLabels(pen, labels, frame.width, colours);
    const marks = marked.length ? `Marked in view: ${named.map((point) => this.title(point)).join("; ")}. ` : "";
    this.canvas.setAttribute("aria-label", `${this.name}. ${marks}Arrow keys move the map; plus and minus zoom.`);
  }
}

/** One finger is left to scroll the page. The rest is d3's own rule. */
function movesMap(event) {
  if (event.type === "touchstart") return event.touches.length > 1;
  return (!event.ctrlKey || event.type === "wheel") && !event.button;
}

/** In each cell of a grid, the most popular point that is lit, which is the one with the lowest number. */
function landmarks(groups, at) {
  const leading = groups.flatMap(({ points, dim }) => (dim ? [] : points.slice(0, 300))).sort((a, b) => a - b);
  const cells = d3.group(leading, (point) =>
    at(point)
      .map((pixel, axis) => Math.floor(pixel / LABEL_CELL[axis]))
      .join(),
  );
  return [...cells.values()].map(([first]) => first);
}
