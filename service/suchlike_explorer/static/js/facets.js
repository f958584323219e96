// A search's filter controls, made from the catalog's fields and counted over its matches.
import { isRanged } from "./catalog.js";
import { fill, h } from "./dom.js";
import { isFiltered } from "./filters.js";
import { count, label } from "./format.js";
import { isNarrow } from "./layout.js";

// How many values of a field show before "More".
const SHOWN_VALUES = 6;
// How many fields show before "More filters", and how many of those start open.
const LEADING = 6;
const OPEN = 4;
// The most facets that a query takes.
const MOST_FACETS = 20;

export class Facets {
  /** `changed` is called when `state` has changed, and `recount` when more fields need counts. */
  constructor(catalog, state, changed, recount) {
    this.state = state;
    this.changed = changed;
    const leading = catalog.filterable.filter((field) => catalog.useful.includes(field)).slice(0, LEADING);
    const inUse = catalog.filterable.filter((field) => isFiltered(field, state));
    this.leading = [...new Set([...leading, ...inUse])].slice(0, MOST_FACETS);
    const all = [...new Set([...this.leading, ...catalog.filterable])].slice(0, MOST_FACETS);
    const isOpen = (field, at) => !isNarrow() && (at < OPEN || inUse.includes(field));
    this.groups = new Map(all.map((field, at) => [field, this.group(field, isOpen(field, at))]));

    const elements = [...this.groups.values()].map(({ element }) => element);
    const free = { placeholder: "a = b OR NOT c > 5", "aria-label": "Filter expression", spellcheck: "false" };
    this.more = h(
      "details.more-filters",
      { ontoggle: () => this.more.open && recount() },
      h("summary", "More filters"),
      elements.slice(this.leading.length),
    );
    this.more.hidden = all.length === this.leading.length;
    this.element = h(
      "details.filters",
      { open: !isNarrow() },
      h("summary", "Filters"),
      h(
        ".groups",
        elements.slice(0, this.leading.length),
        this.more,
        h("details.facet", { open: state.has("where") }, h("summary", "Expression"), this.box("where", free)),
      ),
    );
  }

  /** The fields whose facets are wanted. */
  get fields() {
    return this.more.open ? [...this.groups.keys()] : this.leading;
  }

  /** Shows the `facets` of an answer. */
  show(facets) {
    for (const [{ name }, group] of this.groups) if (Object.hasOwn(facets, name)) group.show(facets[name]);
  }

  /** Follows a change to the state that was made elsewhere. */
  follow() {
    for (const input of this.element.querySelectorAll("input")) {
      if (input.type === "checkbox") input.checked = this.state.has(input.name, input.value);
      else input.value = this.state.get(input.name) ?? "";
    }
  }

  group(field, open) {
    const { body, show } = isRanged(field) ? this.range(field) : this.choices(field);
    const element = h("details.facet", { open, "data-field": field.name }, h("summary", label(field.name)), body);
    return { element, show };
  }

  box(name, attributes) {
    const oninput = ({ target }) =>
      this.changed(target.value ? this.state.set(name, target.value) : this.state.delete(name));
    return h("input", { name, value: this.state.get(name), oninput, ...attributes });
  }

  range({ name, role }) {
    const end = (side, word) =>
      this.box(`${side}.${name}`, { type: role, step: "any", "aria-label": `${name} ${word}` });
    const low = end("min", "from");
    const high = end("max", "to");
    function show({ min, max }) {
      low.placeholder = min ?? "";
      high.placeholder = max ?? "";
    }
    return { body: h(`.range.${role}`, low, h("span", "to"), high), show };
  }

  choices(field) {
    const name = `is.${field.name}`;
    const first = h("div");
    const rest = h("div");
    const more = h("details", { hidden: true }, h("summary", "More"), rest);
    const body = h(".choices", first, more);
    const show = (counted) => {
      const focused = body.contains(document.activeElement) && document.activeElement.value;
      const options = withTicked(counted, this.state.getAll(name));
      const boxes = options.map((option) => this.choice(name, option));
      fill(first, boxes.length ? boxes.slice(0, SHOWN_VALUES) : h("small", "No match has a value."));
      fill(rest, boxes.slice(SHOWN_VALUES));
      more.hidden = boxes.length <= SHOWN_VALUES;
      more.open ||= rest.querySelector(":checked") !== null;
      boxes[options.findIndex(({ value }) => value === focused)]?.firstChild.focus({ preventScroll: true });
    };
    return { body, show };
  }

  choice(name, { value, items }) {
    const { state } = this;
    const onchange = ({ target }) =>
      this.changed(target.checked ? state.append(name, value) : state.delete(name, value));
    const box = h("input", { type: "checkbox", name, value, checked: state.has(name, value), onchange });
    return h("label.choice", box, h("span", value), h("small", count(items)));
  }
}

/** A facet's values as { value, items }, after any ticked ones that it lacks. A filter ignores case. */
function withTicked(counted, ticked) {
  const asTicked = (value) => ticked.find((other) => other.toLowerCase() === value.toLowerCase()) ?? value;
  const options = counted.map(({ value, count }) => ({ value: asTicked(String(value)), items: count }));
  const absent = ticked.filter((value) => !options.some((option) => option.value === value));
  return [...absent.map((value) => ({ value, items: 0 })), ...options];
}
