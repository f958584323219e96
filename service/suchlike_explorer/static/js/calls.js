// The curl and Python calls that give the same answer as a view.
import { address, given, key } from "./api.js";
import { fill, h } from "./dom.js";

const shell = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const literal = (value) => (Array.isArray(value) ? `[${value.map(literal).join(", ")}]` : JSON.stringify(value));

export function curl(path, parameters, extra = "") {
  return `curl ${key.get() ? '-H "Authorization: Bearer $KEY" ' : ""}${shell(address(path, parameters))}${extra}`;
}

const METHODS = {
  "v1/similar": ["similar", "item"],
  "v1/recommend": ["recommend"],
  "v1/search": ["search", "q"],
  "v1/evaluation": ["evaluate"],
  "v1/map": ["map"],
};

function python(path, parameters) {
  const [method, positional] = METHODS[path];
  const written = given(parameters).map(([name, value]) => (name === positional ? "" : `${name}=`) + literal(value));
  return `index.${method}(${written.join(", ")})`;
}

export function snippet(name, code) {
  const copy = async ({ target }) => {
    await navigator.clipboard.writeText(code);
    target.textContent = "Copied";
  };
  const button = navigator.clipboard && h("button.quiet", { onclick: copy, "aria-label": `Copy ${name}` }, "Copy");
  return h(".snippet", h("header", h("span", name), button), h("pre", { tabindex: 0 }, h("code", code)));
}

/** `show([path, parameters], …)` sets the calls. */
export function callsPanel() {
  const body = h(".snippets");
  const show = (...calls) => {
    const lines = ["import suchlike", 'index = suchlike.open("DIR")', ...calls.map((call) => python(...call))];
    fill(body, snippet("curl", calls.map((call) => curl(...call)).join("\n")), snippet("Python", lines.join("\n")));
  };
  return { element: h("details.calls", h("summary", "The same answer from curl or Python"), body), show };
}
