// What is being edited and is not saved yet. It stays in this tab, and never in an address, which another site could write.
import { reopen } from "./address.js";
import { fill, h } from "./dom.js";
import { failure } from "./states.js";

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Draft {
  /** `saved` is what the server has, or null for something new. `editable` is that in the form's own shape. */
  constructor(name, saved, editable) {
    this.key = `suchlike.draft.${name}`;
    this.unedited = structuredClone(editable);
    const kept = JSON.parse(sessionStorage.getItem(this.key)) ?? { base: saved, value: editable };
    this.base = kept.base;
    this.value = kept.value;
  }

  get isEdited() {
    return !same(this.value, this.unedited);
  }

  keep() {
    if (this.isEdited) sessionStorage.setItem(this.key, JSON.stringify({ base: this.base, value: this.value }));
    else this.drop();
  }

  drop() {
    sessionStorage.removeItem(this.key);
  }
}

/**
 * The Save and Discard buttons. Call `changed` after each edit.
 * `read()` resolves to what the server has now, `write()` saves, and `caution()` may say what that would do.
 */
export function saveBar(draft, { read, write, caution = () => "" }) {
  const status = h("p", { role: "status" });
  const problem = h("div");
  let warnedOf;

  async function save() {
    fill(problem);
    try {
      const present = await read();
      if (!same(present, draft.base) && !same(present, warnedOf)) {
        warnedOf = present;
        const cause = draft.base ? "This was changed elsewhere while you edited it." : "That name is taken.";
        fill(status, `${cause} Save again to replace what is there.`);
        return;
      }
      await write();
      reopen(draft.drop());
    } catch (error) {
      fill(problem, failure(error, save));
    }
  }

  const saveButton = h("button.primary", { onclick: save }, "Save");
  const discardButton = h("button", { onclick: () => reopen(draft.drop()) }, "Discard changes");

  function changed() {
    draft.keep();
    fill(problem);
    saveButton.disabled = discardButton.disabled = !draft.isEdited;
    fill(status, draft.isEdited || !draft.base ? ["Not saved yet. ", caution()] : "This is what is saved.");
  }

  changed();
  return { element: h(".save-bar", saveButton, discardButton, status, problem), changed };
}
