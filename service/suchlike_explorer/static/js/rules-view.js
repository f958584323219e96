import { link } from "./address.js";
import { h } from "./dom.js";
import { heading, notice } from "./layout.js";
import { scenarioEditor } from "./scenario-editor.js";
import { loaded } from "./states.js";
import { synonymsEditor } from "./synonyms-editor.js";

export function rulesView(view) {
  const about = "A scenario is a name for a list’s options. What you save here applies to the next request.";
  return [heading("Rules", about), loaded(".rules", view.leaving, (get) => render(view, get))];
}

async function render(view, get) {
  const { scenarios } = await get("v1/scenarios");
  const names = Object.keys(scenarios);
  const edit = view.parameters.get("edit");
  const name = edit ? null : view.parameters.get("scenario") || names[0];

  const tab = (text, parameters, isCurrent) =>
    h("a.button", { href: link("rules", parameters), "aria-current": isCurrent }, text);
  const tabs = h(
    ".tabs",
    names.map((scenario) => tab(scenario, { scenario }, scenario === name)),
    tab("+ New scenario", { edit: "new" }, !name && edit !== "synonyms"),
    tab("Synonyms", { edit: "synonyms" }, edit === "synonyms"),
  );
  if (edit === "synonyms") return [tabs, synonymsEditor(view, (await get("v1/synonyms")).synonyms)];
  if (!name) return [tabs, scenarioEditor(view, "", null)];
  if (!names.includes(name)) return [tabs, notice(`There is no scenario “${name}”`)];
  return [tabs, scenarioEditor(view, name, scenarios[name])];
}
