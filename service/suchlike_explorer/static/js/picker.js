// A box that finds an item by its title: an ARIA combobox.
import { debounced, fill, h } from "./dom.js";

let made = 0;

/** `suggest(text)` resolves to [{ id, title }]. */
export function picker(name, suggest, onPick) {
  const id = `picker-${made++}`;
  const list = h("ul.options", { id, role: "listbox", "aria-label": name, hidden: true });
  const input = h("input", { type: "search", role: "combobox", placeholder: name, autocomplete: "off" });
  const aria = (values) => Object.entries(values).forEach(([key, value]) => input.setAttribute(`aria-${key}`, value));
  let found = [];
  let foundFor = ""; // the text that `found` answers, which may be behind what is typed
  let active = 0;

  function show(open, message = "No title matches") {
    const option = (item, at) =>
      h(
        "li",
        { id: `${id}-${at}`, role: "option", "aria-selected": at === active, onclick: () => pick(item) },
        item.title,
      );
    fill(list, open && (found.length ? found.map(option) : h("li.none", message))).hidden = !open;
    aria({ expanded: open, activedescendant: open && found.length ? `${id}-${active}` : "" });
  }

  function pick(item) {
    input.value = "";
    found = [];
    show(false);
    onPick(item);
  }

  async function look() {
    const text = input.value.trim();
    const answer = text ? await suggest(text).catch((error) => error) : [];
    if (text !== input.value.trim()) return;
    if (text !== foundFor) active = 0;
    found = Array.isArray(answer) ? answer : [];
    foundFor = text;
    show(text !== "" && document.activeElement === input, answer.message);
  }

  /** Enter may come before the suggestions for what was typed, and then it waits for them. */
  async function confirm() {
    const text = input.value.trim();
    if (text !== foundFor || !found.length) await look();
    if (text === foundFor && found.length) pick(found[active] ?? found[0]);
  }

  function press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") show(false);
    else if (event.key === "Enter" && !event.isComposing) confirm();
    else if (step && found.length) {
      event.preventDefault();
      active = (active + step + found.length) % found.length;
      show(true);
    }
  }

  aria({ label: name, controls: id, expanded: false, autocomplete: "list" });
  input.addEventListener("input", debounced(look, 80));
  input.addEventListener("keydown", press);
  input.addEventListener("blur", () => show(false));
  list.addEventListener("mousedown", (event) => event.preventDefault());
  return h(".picker", input, list);
}
