import { h } from "./dom.js";

export const isNarrow = () => matchMedia("(max-width: 860px)").matches;

/** A sentence from the server, whose `backticks` mark code. */
export const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));

export const heading = (title, about) => h("header.heading", h("h1", title), about && h("p", about));
export const notice = (title, ...body) => h(".notice", h("strong", title), body);

const VERDICTS = { too_few: "too few to tell", level: "about the same", mixed: "better than one baseline" };
export const verdictBadge = (verdict) => h("span.badge", { "data-verdict": verdict }, VERDICTS[verdict] ?? verdict);

/** A button that takes something away. */
export const chip = (text, name, onclick) => h("button.chip", { onclick, "aria-label": name }, h("span", text));

/** `options` are [value, text]. */
export function menu(name, options, value, onchange) {
  const choices = options.map(([id, text]) => h("option", { value: id, selected: id === value }, text));
  return h("select", { "aria-label": name, onchange: (event) => onchange(event.target.value) }, choices);
}

export const select = (name, ...rest) => h("label.inline", h("span", name), menu(name, ...rest));

/** On a phone each row becomes a block, in which every cell is named by its `data-label`. */
export function table(names, rows) {
  const head = names.map((name) => h("th", { scope: "col" }, name));
  const cell = (content, at) => h("td", { "data-label": names[at] }, content);
  const body = rows.map((cells) => h("tr", cells.map(cell)));
  return h(".scrolls", { tabindex: 0 }, h("table", h("thead", h("tr", head)), h("tbody", body)));
}

/**
 * Lists side by side, each a { name, title, about, body }. A phone shows one, and buttons to choose it.
 * `chosen.at` keeps that choice from one call to the next.
 */
export function columns(lists, chosen = {}) {
  const section = ({ name, title, about, body }) =>
    h("section.column", { "data-name": name }, h("header", h("h2", title), about && h("p", about)), body);
  const sections = lists.map(section);
  const buttons = lists.map(({ title }, at) => h("button", { onclick: () => show(at) }, title));
  function show(shown) {
    chosen.at = shown;
    sections.forEach((element, at) => element.classList.toggle("chosen-column", at === shown));
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === shown));
  }
  show(chosen.at < lists.length ? chosen.at : 0);
  const echoing = { onpointerover: echo, onfocusin: echo, onpointerleave: echo };
  return [lists.length > 1 && h(".switch", buttons), h(".columns", echoing, sections)];
}

/** Lights up, in every column, the item that is pointed at. */
function echo({ target, currentTarget }) {
  const id = target.closest(".card")?.dataset.id;
  for (const card of currentTarget.querySelectorAll(".card")) card.classList.toggle("echo", card.dataset.id === id);
}
