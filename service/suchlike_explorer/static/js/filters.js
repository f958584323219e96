// Filter controls made from the catalog's own fields. Their state is URLSearchParams: is.NAME, min.NAME, max.NAME, where.
import { h } from "./dom.js";
import { count, label } from "./format.js";

const SHOWN = 6;

const quoted = (text) => (/^\w+$/.test(text) && !/^(and|or|not|in|exists)$/i.test(text) ? text : escaped(text));
const escaped = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

function tests({ name, role }, state) {
  const chosen = state.getAll(`is.${name}`).map(quoted);
  const [low, high] = [state.get(`min.${name}`), state.get(`max.${name}`)];
  return [
    chosen.length === 1 && `${quoted(name)} = ${chosen[0]}`,
    chosen.length > 1 && `${quoted(name)} IN [${chosen.join(", ")}]`,
    low && `${quoted(name)} >= ${quoted(low)}`,
    high && `${quoted(name)} <= ${quoted(role === "date" ? `${high}T23:59:59` : high)}`,
  ];
}

export function expression(catalog, state) {
  const all = catalog.fields.flatMap((field) => tests(field, state)).filter(Boolean);
  const where = state.get("where")?.trim();
  if (where) all.push(all.length ? `(${where})` : where);
  return all.join(" AND ");
}

function choices({ name, role, values = [] }, state, changed) {
  const key = `is.${name}`;
  const offered = role === "flag" ? [{ value: "true" }, { value: "false" }] : values;
  const extra = state.getAll(key).filter((value) => !offered.some((option) => option.value === value));
  const boxes = [...extra.map((value) => ({ value })), ...offered].map(({ value, count: items }) => {
    const onchange = ({ target }) => changed(target.checked ? state.append(key, value) : state.delete(key, value));
    const box = h("input", { type: "checkbox", checked: state.has(key, value), onchange });
    return h("label.choice", box, h("span", value), items && h("small", count(items)));
  });
  const rest = boxes.slice(SHOWN);
  const open = rest.some((box) => box.firstChild.checked);
  return (
    boxes.length > 1 && [boxes.slice(0, SHOWN), rest.length > 0 && h("details", { open }, h("summary", "More"), rest)]
  );
}

function box(key, attributes, state, changed) {
  const oninput = ({ target }) => changed(target.value ? state.set(key, target.value) : state.delete(key));
  return h("input", { value: state.get(key), oninput, ...attributes });
}

function range({ name, role, low, high }, state, changed) {
  const end = (side, word, limit) =>
    box(
      `${side}.${name}`,
      { type: role, step: "any", placeholder: limit, "aria-label": `${name} ${word}` },
      state,
      changed,
    );
  return low !== high && h(`.range.${role}`, end("min", "from", low), h("span", "to"), end("max", "to", high));
}

export function filterControls(catalog, state, changed) {
  const group = (name, body) => body && h("fieldset", h("legend", name), body);
  const of = (control) => (field) => group(label(field.name), control(field, state, changed));
  const [first, ...others] = catalog.tagFields.map(of(choices));
  const free = { placeholder: "a = b OR NOT c > 5", "aria-label": "Filter expression", spellcheck: "false" };
  return [
    first,
    catalog.withRole("number", "date").map(of(range)),
    catalog.withRole("flag").map(of(choices)),
    others,
    group("Expression", box("where", free, state, changed)),
  ];
}
