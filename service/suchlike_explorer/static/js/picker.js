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
    [input.value, found] = ["", []];
    show(false);
    onPick(item);
  }

  async function look() {
    const text = input.value.trim();
    const answer = text ? await suggest(text).catch((error) => error) : [];
    if (text !== input.value.trim()) return;
    [found, active] = [Array.isArray(answer) ? answer : [], 0];
    show(text !== "" && document.activeElement === input, answer.message);
  }

  function press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") show(false);
    else if (event.key === "Enter" && !list.hidden && found.length) pick(found[active]);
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
