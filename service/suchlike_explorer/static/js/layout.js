import { h } from "./dom.js";

export const heading = (title, about) => h("header.heading", h("h1", title), about && h("p", about));
export const notice = (title, ...body) => h(".notice", h("strong", title), body);

export function select(name, options, value, onchange) {
  const choices = options.map(([id, text]) => h("option", { value: id, selected: id === value }, text));
  const menu = h("select", { "aria-label": name, onchange: (event) => onchange(event.target.value) }, choices);
  return h("label.inline", h("span", name), menu);
}

export function table(columns, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  const body = h(
    "tbody",
    rows.map((cells) =>
      h(
        "tr",
        cells.map((cell) => h("td", cell)),
      ),
    ),
  );
  return h(".scrolls", { tabindex: 0 }, h("table", head, body));
}
