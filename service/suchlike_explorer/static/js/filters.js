// The filters in a search's address, which are is.FIELD, min.FIELD, max.FIELD and where.
import { h } from "./dom.js";
import { label } from "./format.js";
import { chip } from "./layout.js";

const BOUNDS = { min: "from", max: "to" };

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
  ].filter(Boolean);
}

export const isFiltered = (field, state) => tests(field, state).length > 0;

/** The filter of a request. The tests on the field `except` are left out. */
export function expression(catalog, state, except) {
  const all = catalog.fields.filter((field) => field !== except).flatMap((field) => tests(field, state));
  const where = state.get("where")?.trim();
  if (where) all.push(all.length ? `(${where})` : where);
  return all.join(" AND ");
}

const active = (state) => [...state].filter(([key]) => /^(is\.|min\.|max\.|where$)/.test(key));

export function clearFilters(state) {
  for (const [key] of active(state)) state.delete(key);
}

function inWords(key, value) {
  const [, kind, name] = key.match(/^(\w+)\.(.*)/s) ?? [];
  if (!kind) return value;
  return kind === "is" ? `${label(name)}: ${value}` : `${label(name)} ${BOUNDS[kind]} ${value}`;
}

/** A chip that removes each filter, and a button that removes them all. */
export function filterChips(state, changed) {
  const chips = active(state).map(([key, value]) => {
    const text = inWords(key, value);
    return chip(text, `Remove the filter ${text}`, () => changed(state.delete(key, value)));
  });
  return chips.length > 0 && [chips, h("button.quiet", { onclick: () => changed(clearFilters(state)) }, "Clear all")];
}
