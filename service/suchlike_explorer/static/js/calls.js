// The curl and Python calls that give the same answer as a view.
import { address, given, key } from "./api.js";
import { fill, h } from "./dom.js";

const shell = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const literal = (value) => (Array.isArray(value) ? `[${value.map(literal).join(", ")}]` : JSON.stringify(value));

/** `values` go in the body of a POST or a PUT, and otherwise in the address. */
export function curl(method, path, values = {}) {
  const hasBody = method === "POST" || method === "PUT";
  const words = [
    "curl",
    !["GET", "POST"].includes(method) && `-X ${method}`,
    key.get() && '-H "Authorization: Bearer $KEY"',
    shell(address(path, hasBody ? {} : values)),
    hasBody && `-d ${shell(JSON.stringify(values))}`,
  ];
  return words.filter(Boolean).join(" ");
}

// The Python method of each route, and the parameter that it takes first.
const METHODS = {
  "v1/similar": ["similar", "item"],
  "v1/together": ["together", "items"],
  "v1/recommend": ["recommend"],
  "v1/search": ["search", "q"],
  "v1/evaluation": ["evaluate"],
  "v1/map": ["map"],
  "v1/results": ["results", "scenario"],
};

function inProcess(calls) {
  function line([path, parameters]) {
    const [method, positional] = METHODS[path];
    const written = given(parameters).map(([name, value]) => (name === positional ? "" : `${name}=`) + literal(value));
    return `index.${method}(${written.join(", ")})`;
  }
  return ["import suchlike", 'index = suchlike.open("DIR")', ...calls.map(line)];
}

function overHttp(calls) {
  return [
    "# suchlike.open() sees every field and item, so its results would differ. This asks with the key.",
    "import json, os",
    "from urllib.request import Request, urlopen",
    'headers = {"Authorization": "Bearer " + os.environ["KEY"]}',
    ...calls.map((call) => `json.load(urlopen(Request(${literal(address(...call))}, headers=headers)))`),
  ];
}

export function snippet(name, code) {
  const copy = async ({ target }) => {
    await navigator.clipboard.writeText(code);
    target.textContent = "Copied";
  };
  const button = navigator.clipboard && h("button.quiet", { onclick: copy, "aria-label": `Copy ${name}` }, "Copy");
  return h(".snippet", h("header", h("span", name), button), h("pre", h("code", code)));
}

/** `show([path, parameters], …)` sets the calls. */
export function callsPanel(catalog) {
  const body = h(".snippets");
  const python = catalog.isPublic ? overHttp : inProcess;
  const show = (...calls) => {
    const commands = calls.map((call) => curl("GET", ...call));
    fill(body, snippet("curl", commands.join("\n")), snippet("Python", python(calls).join("\n")));
  };
  return { element: h("details.aside.calls", h("summary", "The same answer from curl or Python"), body), show };
}
