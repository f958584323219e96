// The API, from its OpenAPI document.
import { link } from "./address.js";
import { key } from "./api.js";
import { curl, snippet } from "./calls.js";
import { h } from "./dom.js";
import { examples } from "./examples.js";
import { count } from "./format.js";
import { heading, table, withCode } from "./layout.js";
import { loaded } from "./states.js";

export function referenceView({ catalog, parameters, leaving }) {
  return loaded(".reference", leaving, async (get) => {
    const [described, calls] = await Promise.all([get("openapi.json"), examples(catalog, get)]);
    const { paths, components, info } = described;
    const operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, details]) => {
        const own = calls[details.operationId] ?? [[method.toUpperCase(), path.slice(1)]];
        return operation(method, path, details, components.schemas, mayCall(catalog, details) && own);
      }),
    );
    const about = [
      `suchlike ${info.version}. Keys travel as `,
      h("code", "Authorization: Bearer KEY"),
      ", and errors are RFC 9457 problem details with a stable code. This page is made from ",
      documentLink(described, leaving),
      ". Its examples run on this catalog, and those that write really do.",
    ];
    const types = Object.entries(components.schemas).filter(([, schema]) => fieldsOf(schema).length);
    types.sort(([a], [b]) => a.localeCompare(b));
    operations[0].open = true;
    requestAnimationFrame(() => openType(parameters.get("type")));
    return [heading("API", about), h(".entries", operations), h("h2", "Types"), h(".entries", types.map(typeEntry))];
  });
}

const mayCall = (catalog, { description }) => !catalog.isPublic || /public|no key/.test(description);

/** A link cannot carry the key, so with one it opens the copy that this page already has. */
function documentLink(described, leaving) {
  let href = "openapi.json";
  if (key.get()) {
    href = URL.createObjectURL(new Blob([JSON.stringify(described, null, 2)], { type: "text/plain;charset=utf-8" }));
    leaving.addEventListener("abort", () => URL.revokeObjectURL(href));
  }
  return h("a", { href, target: "_blank" }, "openapi.json");
}

const referenced = (schema) => schema.$ref?.split("/").pop();

function openType(name) {
  const entry = document.getElementById(`type-${name}`);
  if (!entry) return;
  entry.open = true;
  entry.scrollIntoView();
  entry.firstChild.focus({ preventScroll: true });
}

function typeLink(name) {
  const onclick = (event) => {
    event.preventDefault();
    openType(name);
  };
  return h("a", { href: link("api", { type: name }), onclick }, name);
}

function typeName(schema) {
  if (schema.$ref) return typeLink(referenced(schema));
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.anyOf) return schema.anyOf.map((option, at) => [at > 0 && " | ", typeName(option)]);
  if (schema.type === "array") return ["list of ", typeName(schema.items || schema.prefixItems?.[0] || {})];
  if (schema.additionalProperties?.$ref) return [typeName(schema.additionalProperties), " by name"];
  return schema.type ?? "any";
}

function limits(schema) {
  const { minimum, maximum, maxItems, maxLength } = Object.assign({}, ...(schema.anyOf ?? []), schema);
  return [
    maximum < 1e9 && `${count(minimum)} to ${count(maximum)}`,
    maxItems && `up to ${count(maxItems)}`,
    maxLength && `up to ${count(maxLength)} characters`,
    ["number", "string"].includes(typeof schema.default) && schema.default !== "" && `${schema.default} by default`,
  ]
    .filter(Boolean)
    .join("; ");
}

function fieldTable(fields) {
  const ordered = fields.toSorted((a, b) => b.required - a.required);
  const row = ({ name, required, schema, description = "" }) => [
    [h("code", name), required && h("small", " required")],
    typeName(schema),
    [withCode(description), h("small", limits(schema))],
  ];
  return fields.length > 0 && table(["Name", "Type", "Meaning"], ordered.map(row));
}

function fieldsOf({ properties = {}, required = [] }) {
  return Object.entries(properties).map(([name, schema]) => ({
    ...schema,
    name,
    schema,
    required: required.includes(name),
  }));
}

/** `calls` are its example, or false if this key cannot call it. */
function operation(method, path, { summary, description, parameters = [], requestBody, responses }, schemas, calls) {
  const body = requestBody?.content["application/json"].schema;
  // A parameter that is written in JSON has its schema under `content`.
  const inAddress = parameters.map((parameter) => ({ ...parameter.content?.["application/json"], ...parameter }));
  const returned = Object.values(responses[200].content)[0].schema;
  return h(
    "details.entry",
    h("summary", h(`span.method.${method}`, method.toUpperCase()), h("code", path), h("span", summary)),
    h("p", description, body && [" Its body is ", typeName(body), "."], " Returns ", typeName(returned), "."),
    calls && snippet("curl", calls.map((call) => curl(...call)).join("\n")),
    fieldTable([...inAddress, ...fieldsOf(body ? schemas[referenced(body)] : {})]),
  );
}

function typeEntry([name, schema]) {
  const about = schema.description && h("p", withCode(schema.description));
  const names = h("span", Object.keys(schema.properties).join(", "));
  const summary = h("summary", h("code", name), names);
  return h("details.entry", { id: `type-${name}` }, summary, about, fieldTable(fieldsOf(schema)));
}
