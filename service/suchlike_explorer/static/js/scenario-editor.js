// A form for one scenario and its variants, beside a preview.
import { link, remember, reopen } from "./address.js";
import { Problem, get, send } from "./api.js";
import { fill, h } from "./dom.js";
import { Draft, saveBar } from "./drafts.js";
import { optionsForm } from "./options-form.js";
import { scenarioPreview } from "./preview.js";
import { failure } from "./states.js";

const path = (name) => `v1/scenarios/${encodeURIComponent(name)}`;
const refusal = (detail) => new Problem({ detail, status: 400 });

/** The form keeps the variants as a list, so that a name can be typed without moving its variant. */
function editable(name, { variants = {}, ...options }) {
  return { name, options, variants: Object.entries(variants).map(([name, options]) => ({ name, options })) };
}

/** A boost whose filter has not been typed yet is no rule. */
function withoutBlanks({ boost = [], ...options }) {
  const rules = boost.filter(({ filter }) => filter?.trim());
  return rules.length ? { ...options, boost: rules } : options;
}

const variantsOf = ({ variants }) =>
  Object.fromEntries(variants.map(({ name, options }) => [name, withoutBlanks(options)]));

function scenarioOf(form) {
  const variants = variantsOf(form);
  if (Object.keys(variants).length < form.variants.length) throw refusal("Give each variant a name of its own.");
  return { ...withoutBlanks(form.options), variants };
}

function caution(draft) {
  const variants = variantsOf(draft.value);
  const isNewRound = draft.base && JSON.stringify(variants) !== JSON.stringify(variantsOf(draft.unedited));
  // JavaScript puts keys that are whole numbers first, whatever their order in the JSON.
  const [first] = Object.keys(variants);
  return [
    isNewRound && "The variants have changed, so saving starts their results again from 0. ",
    /^\d+$/.test(first) && `Numbered variants are saved in order, so the others will be compared with “${first}”.`,
  ];
}

/** The kind of query that a scenario's options point to. */
function likelyKind({ sort, facets, history }) {
  if (sort || facets) return "search";
  return history ? "recommend" : "similar";
}

/** `saved` is the scenario as the server has it, or null for a new one. */
export function scenarioEditor(view, name, saved) {
  const { catalog, parameters } = view;
  const draft = new Draft(`scenario.${name}`, saved, editable(name, structuredClone(saved ?? {})));
  const form = draft.value;
  const query = Object.fromEntries(["ask", "item", "q", "user"].map((option) => [option, parameters.get(option)]));
  query.ask ??= likelyKind(form.options);
  const moved = () => remember("rules", { ...(saved ? { scenario: name } : { edit: "new" }), ...query });

  async function read() {
    const { scenarios } = await get("v1/scenarios");
    return Object.hasOwn(scenarios, form.name) ? scenarios[form.name] : null;
  }

  async function write() {
    if (!form.name) throw refusal("Give the scenario a name, such as product-page.");
    await send("PUT", path(form.name), scenarioOf(form));
    remember("rules", { scenario: form.name, ...query });
  }

  const bar = saveBar(draft, { read, write, caution: () => caution(draft) });
  const preview = scenarioPreview(view, query, moved, () => scenarioOf(form));
  const changed = () => preview.changed(bar.changed());
  const asked = ["Pages ask for it with ", h("code", `scenario=${name}`), ". "];
  moved();
  return h(
    ".editor",
    h(
      ".form",
      h(
        "section.panel",
        saved
          ? h(
              "header",
              h("h2", name),
              h("p", asked, h("a", { href: link("results", { scenario: name }) }, "Its results")),
            )
          : nameBox(form, "Name", "product-page", changed),
        optionsForm(catalog, form.options, changed),
      ),
      variantForms(catalog, form.variants, changed),
      bar.element,
      saved && deleter(name, draft),
    ),
    preview.element,
  );
}

function nameBox(named, title, placeholder, changed) {
  const oninput = ({ target }) => changed((named.name = target.value.trim()));
  return h("label.control", h("span", title), h("input", { value: named.name, placeholder, oninput }));
}

function variantForms(catalog, variants, changed) {
  const element = h(".variants");
  function add() {
    // One variant has nothing to be compared with, so the first comes with a plain one.
    if (!variants.length) variants.push({ name: "plain", options: {} });
    const free = [..."bcdefghijk"].find((letter) => !variants.some(({ name }) => name === letter));
    variants.push({ name: free ?? "", options: {} });
    changed(show());
  }
  const panel = (variant, at) =>
    h(
      "details.panel.variant",
      { open: at > 0 },
      h("summary", at ? `Variant ${at + 1}` : "Variant 1, which the others are compared with"),
      nameBox(variant, "Variant’s name", "", changed),
      optionsForm(catalog, variant.options, changed),
      h("button", { onclick: () => changed(show(variants.splice(at, 1))) }, "Remove this variant"),
    );
  const about = h("small", "People are split evenly among variants. Each is laid over the options above.");
  const show = () =>
    fill(element, variants.map(panel), h(".adder", h("button", { onclick: add }, "Add a variant"), about));
  return show();
}

function deleter(name, draft) {
  const element = h(".deleter");
  async function remove() {
    try {
      await send("DELETE", path(name));
      draft.drop();
      reopen(remember("rules", {}));
    } catch (error) {
      fill(element, failure(error, remove));
    }
  }
  const offer = () => fill(element, h("button.quiet", { onclick: confirm }, "Delete this scenario"));
  const confirm = () =>
    fill(
      element,
      h("p", "Pages that ask for it will get an error, and its results will be gone."),
      h("button.danger", { onclick: remove }, `Delete ${name}`),
      h("button", { onclick: offer }, "Keep it"),
    );
  return offer();
}
