// The API, from its OpenAPI document.
import { curl, snippet } from "./calls.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { heading, table } from "./layout.js";
import { loaded } from "./states.js";

export function referenceView({ leaving }) {
  return loaded(".reference", leaving, async (get) => {
    const { paths, components, info } = await get("openapi.json");
    const operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, details]) =>
        operation(method.toUpperCase(), path, details, components.schemas),
      ),
    );
    const about = [
      `suchlike ${info.version}. Keys travel as `,
      h("code", "Authorization: Bearer KEY"),
      ", and errors are RFC 9457 problem details with a stable code. This page is made from ",
      h("a", { href: "openapi.json" }, "openapi.json"),
      ".",
    ];
    const types = Object.entries(components.schemas).filter(([, schema]) => fieldsOf(schema).length);
    types.sort(([a], [b]) => a.localeCompare(b));
    operations[0].open = true;
    return [heading("API", about), h(".entries", operations), h("h2", "Types"), h(".entries", types.map(typeEntry))];
  });
}

const referenced = (schema) => schema.$ref?.split("/").pop();

function typeName(schema) {
  if (schema.$ref) return referenced(schema);
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeName))].join(" | ");
  return schema.type === "array"
    ? `list of ${typeName(schema.items || schema.prefixItems?.[0] || {})}`
    : (schema.type ?? "any");
}

function limits(schema) {
  const { minimum, maximum, maxItems, maxLength } = Object.assign({}, ...(schema.anyOf ?? []), schema);
  return [
    maximum < 1e9 && `${count(minimum)} to ${count(maximum)}`,
    maxItems && `up to ${count(maxItems)}`,
    maxLength && `up to ${count(maxLength)} characters`,
    ["number", "string"].includes(typeof schema.default) && `${schema.default} by default`,
  ]
    .filter(Boolean)
    .join("; ");
}

function fieldTable(fields) {
  const ordered = fields.toSorted((a, b) => b.required - a.required);
  const row = ({ name, required, schema, description }) => [
    [h("code", name), required && h("small", " required")],
    typeName(schema),
    [description, h("small", limits(schema))],
  ];
  return fields.length > 0 && table(["Name", "Type", "Meaning"], ordered.map(row));
}

function fieldsOf({ properties = {}, required = [] }) {
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    schema,
    required: required.includes(name),
    ...schema,
  }));
}

function operation(method, path, { summary, description, parameters = [], requestBody, responses }, schemas) {
  const body = requestBody && schemas[referenced(requestBody.content["application/json"].schema)];
  // A parameter that is written in JSON has its schema under `content`.
  const inAddress = parameters.map((parameter) => ({ ...parameter.content?.["application/json"], ...parameter }));
  const fields = body ? fieldsOf(body) : inAddress;
  const needed = Object.fromEntries(
    fields
      .filter((field) => field.required && field.in !== "path")
      .map(({ name, type }) => [name, type === "array" ? [] : name.toUpperCase()]),
  );
  const address = path.slice(1).replace("{name}", "NAME");
  const example = body
    ? curl(address, {}, `${method === "POST" ? "" : ` -X ${method}`} --json '${JSON.stringify(needed)}'`)
    : curl(address, needed, method === "GET" ? "" : ` -X ${method}`);
  const returned = typeName(Object.values(responses[200].content)[0].schema);
  return h(
    "details.entry",
    h("summary", h(`span.method.${method.toLowerCase()}`, method), h("code", path), h("span", summary)),
    h("p", `${description} Returns `, h("code", returned), "."),
    fieldTable(fields),
    snippet("curl", example),
  );
}

function typeEntry([name, schema]) {
  const about = schema.description && h("p", schema.description);
  const names = h("span", Object.keys(schema.properties).join(", "));
  return h("details.entry", h("summary", h("code", name), names), about, fieldTable(fieldsOf(schema)));
}
