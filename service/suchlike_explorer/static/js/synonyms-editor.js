// The synonyms as lines of text, beside a search with and without the changes.
import { remember } from "./address.js";
import { get, send } from "./api.js";
import { h } from "./dom.js";
import { Draft, saveBar } from "./drafts.js";
import { answerColumn, previewPanel, stateBox } from "./preview.js";

// A line is a row of CSV, so that a phrase can hold a comma.
const line = (group) => (group.some((phrase) => /[,"]/.test(phrase)) ? d3.csvFormatRow(group) : group.join(", "));
const phrases = (text) => (d3.csvParseRows(text)[0] ?? []).map((phrase) => phrase.trim()).filter(Boolean);
const groupsOf = (text) =>
  text
    .split("\n")
    .map(phrases)
    .filter((group) => group.length);

export function synonymsEditor({ catalog, parameters, leaving }, saved) {
  const draft = new Draft("synonyms", saved, saved.map(line).join("\n"));
  const query = { q: parameters.get("q") };
  const read = async () => (await get("v1/synonyms")).synonyms;
  const write = () => send("PUT", "v1/synonyms", { synonyms: groupsOf(draft.value) });

  async function render(_, post) {
    remember("rules", { edit: "synonyms", ...query });
    const synonyms = groupsOf(draft.value);
    const q = query.q?.trim() || synonyms.at(-1)?.[0];
    if (!q) return { caption: "Add a line, or search for something.", lists: [] };
    const column = async (title, changes) =>
      answerColumn(catalog, title, (await post("v1/preview", { search: { q }, ...changes })).answers[0]);
    const asked = [draft.isEdited && column("With the changes", { synonyms }), column("As saved", {})];
    return { caption: `Results for “${q}”`, lists: await Promise.all(asked.filter(Boolean)) };
  }

  const bar = saveBar(draft, { read, write });
  const box = stateBox(query, "q", "Words to search for", () => preview.changed());
  const preview = previewPanel(h(".inputs", box), leaving, render);
  function oninput({ target }) {
    draft.value = target.value;
    preview.changed(bar.changed());
  }
  const placeholder = "sofa, couch\ntv stand, media unit";
  const text = h("textarea", { rows: 10, placeholder, "aria-label": "Synonyms", oninput }, draft.value);
  const about = h("p", "One group to a line, with commas between. A search for one finds the others.");
  const form = h(".form", h("section.panel", h("header", h("h2", "Synonyms"), about), text), bar.element);
  return h(".editor", form, preview.element);
}
