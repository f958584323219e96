// The controls for one set of a scenario's options. They edit that object in place.
import { fill, h } from "./dom.js";
import { count, label } from "./format.js";
import { itemPicker } from "./items.js";
import { chip, menu } from "./layout.js";
import { sortOrders } from "./orders.js";

// A longer list of ids shows only its start.
const MOST_CHIPS = 30;
const HISTORY_MODES = [
  ["exclude", "Leave them out"],
  ["include", "Let them in"],
  ["only", "Show only them"],
];

const named = (name, control) => h("label.control", h("span", name), control);
const group = (name, ...body) => h("fieldset.control", h("legend", name), body);

/** An input for `object[name]`. An empty one takes the option away. */
function input(object, name, attributes, changed) {
  function oninput({ target }) {
    if (target.value === "") delete object[name];
    else object[name] = target.type === "number" ? target.valueAsNumber : target.value;
    changed();
  }
  return h("input", { value: object[name], spellcheck: "false", oninput, ...attributes });
}

function choice(object, name, title, choices, changed) {
  function onchange(value) {
    if (value) object[name] = value;
    else delete object[name];
    changed();
  }
  return named(title, menu(title, [["", "Not set"], ...choices], object[name], onchange));
}

/** The list `object[name]`. `draw(members, remove)` shows it, and `adder(add)` makes the control that adds to it. */
function list(object, name, { draw, adder }, changed) {
  const body = h(".members");
  const show = () => fill(body, draw(object[name] ?? [], remove));
  function set(members) {
    if (members.length) object[name] = members;
    else delete object[name];
    changed(show());
  }
  const remove = (member) => set(object[name].filter((other) => other !== member));
  const add = (member) => set([...new Set(object[name]).add(member)]);
  show();
  return [body, adder(add)];
}

/** A filter on this catalog, to show how one is written. */
function exampleFilter(catalog) {
  const field = catalog.useful.find(({ name, values }) => values && /^\w+$/.test(name));
  return field ? `${field.name} = ${JSON.stringify(field.values[0].value)}` : "price < 50";
}

function boosts(catalog, changed) {
  const row = (rule, remove) =>
    h(
      ".rule",
      input(rule, "filter", { "aria-label": "Items to boost", placeholder: exampleFilter(catalog) }, changed),
      h("span", "by"),
      input(rule, "by", { "aria-label": "Factor", type: "number", min: 0, step: "any" }, changed),
      h("button.quiet", { "aria-label": "Remove this boost", onclick: () => remove(rule) }, "×"),
    );
  return {
    draw: (rules, remove) => rules.map((rule) => row(rule, remove)),
    adder: (add) => h("button", { onclick: () => add({ by: 2 }) }, "Add a boost"),
  };
}

function pins(changed) {
  const row = (pin, remove) =>
    h(
      ".rule",
      h("code", pin.id),
      h("span", "at"),
      input(pin, "at", { "aria-label": `Position of ${pin.id}`, type: "number", min: 1 }, changed),
      h("button.quiet", { "aria-label": `Unpin ${pin.id}`, onclick: () => remove(pin) }, "×"),
    );
  return {
    draw: (all, remove) => all.map((pin) => row(pin, remove)),
    adder: (add) => itemPicker("Pin an item", ({ id }) => add({ id, at: 1 })),
  };
}

function chips(members, remove) {
  const shown = members.slice(0, MOST_CHIPS).map((member) => chip(member, `Remove ${member}`, () => remove(member)));
  return [shown, members.length > MOST_CHIPS && h("small", `and ${count(members.length - MOST_CHIPS)} more`)];
}

const items = (name) => ({ draw: chips, adder: (add) => itemPicker(name, ({ id }) => add(id)) });
const byName = (fields) => fields.map(({ name }) => [name, label(name)]);

function fieldNames(title, fields) {
  function adder(add) {
    const control = menu(title, [["", title], ...byName(fields)], "", (name) => {
      add(name);
      control.value = "";
    });
    return control;
  }
  return { draw: chips, adder };
}

export function optionsForm(catalog, options, changed) {
  const number = (name, title, bounds) => named(title, input(options, name, { type: "number", ...bounds }, changed));
  const share = { min: 0, max: 1, step: 0.05 };
  const inView = ["filter", "boost", "pin"];
  const others = Object.keys(options).filter((name) => !inView.includes(name));
  const faceted = catalog.withRole("tags", "flag", "number", "date");
  return [
    named("Filter", input(options, "filter", { placeholder: exampleFilter(catalog) }, changed)),
    group("Boosts: above 1 lifts, below 1 buries", list(options, "boost", boosts(catalog, changed), changed)),
    group("Pins", list(options, "pin", pins(changed), changed)),
    h(
      "details.aside",
      h("summary", "More options", others.length > 0 && `: ${others.join(", ")}`),
      h(
        ".controls",
        number("k", "How many results", { min: 1 }),
        choice(options, "distinct", "One result for each", byName(catalog.fields), changed),
        number("diversity", "Diversity, 0 to 1", share),
        number("min_score", "Least similarity", { step: 0.05 }),
        (catalog.hasBehaviour || "alpha" in options) && number("alpha", "Alpha: 0 content, 1 behaviour", share),
        choice(options, "history", "Items the user has had", HISTORY_MODES, changed),
        choice(options, "sort", "A search’s order", sortOrders(catalog, options.sort), changed),
      ),
      group("Left out", list(options, "exclude", items("Leave out an item"), changed)),
      group("Only these", list(options, "among", items("Allow an item"), changed)),
      group("Fields to return", list(options, "fields", fieldNames("Add a field", catalog.fields), changed)),
      group("A search’s facets", list(options, "facets", fieldNames("Add a facet", faceted), changed)),
    ),
  ];
}
