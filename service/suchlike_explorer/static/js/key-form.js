import { key } from "./api.js";
import { h } from "./dom.js";
import { withCode } from "./layout.js";

export function keyForm(problem, onKey) {
  const input = h("input", { type: "password", "aria-label": "Key", autocomplete: "off", autofocus: true });
  Object.assign(input, { required: true, pattern: "\\s*[!-~]+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    key.set(input.value.trim());
    onKey();
  };
  return h(
    ".notice.gate",
    h("h1", "This server needs a key"),
    h("p", { role: "alert" }, withCode(problem.message)),
    h("form.joined", { onsubmit }, input, h("button.primary", "Open")),
    h("small", "The key is kept in this tab only, until you close it."),
  );
}
