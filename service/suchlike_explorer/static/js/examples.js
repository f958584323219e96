// A call for each route that works on this catalog. Those that write change nothing but what is named "example".
import { someItems } from "./items.js";

const SCENARIO = "v1/scenarios/example";

/** Returns, by operation id, a list of calls as [method, path, values]. Most routes need just one. */
export async function examples(catalog, get) {
  const hits = await someItems(get, 2);
  const ids = hits.map(({ id }) => id);
  const [item] = ids;
  const title = hits.length ? catalog.title(item, hits[0].item) : "example";
  const q = title.split(/\s+/).slice(0, 2).join(" ");
  const queries = {
    similar: { item, k: 3 },
    together: { items: ids, k: 3 },
    recommend: { likes: ids, k: 3 },
    search: { q, k: 3 },
    suggest: { q, k: 3 },
  };
  const calls = {
    post_batch: [["POST", "v1/batch", { queries: [{ similar: queries.similar }, { search: queries.search }] }]],
    get_profile: [["GET", "v1/profile", { likes: ids }]],
    get_items: [["GET", "v1/items", { id: item }]],
    post_tokens: [["POST", "v1/tokens", {}]],
  };
  for (const [name, query] of Object.entries(queries)) {
    calls[`get_${name}`] = [["GET", `v1/${name}`, query]];
    calls[`post_${name}`] = [["POST", `v1/${name}`, query]];
  }
  if (catalog.isPublic) return calls;

  // A PUT replaces all the synonyms, so its example keeps those that there are.
  const { synonyms } = await get("v1/synonyms");
  const scenario = { k: 3, pin: [{ id: ids.at(-1), at: 1 }] };
  const save = ["PUT", SCENARIO, scenario];
  return {
    ...calls,
    post_items: [["POST", "v1/items", { items: [upserted(catalog, hits[0])] }]],
    delete_items: [["DELETE", "v1/items", { id: "example-item" }]],
    post_events: [["POST", "v1/events", { events: [{ user_id: "example-user", item_id: item, type: "view" }] }]],
    post_users_merge: [["POST", "v1/users/merge", { from: "example-visitor", to: "example-user" }]],
    delete_users: [["DELETE", "v1/users", { id: "example-user" }]],
    put_scenarios_by_name: [save],
    get_scenarios_by_name: [save, ["GET", SCENARIO]],
    delete_scenarios_by_name: [save, ["DELETE", SCENARIO]],
    put_synonyms: [["PUT", "v1/synonyms", { synonyms: synonyms.length ? synonyms : [["example", "sample"]] }]],
    post_preview: [["POST", "v1/preview", { similar: { item }, scenario }]],
  };
}

/** An item in this catalog's own columns, with a few values from a real one. */
function upserted(catalog, model) {
  const [id] = catalog.withRole("id");
  const [named] = [...catalog.withRole("title"), ...catalog.withRole("text")];
  const copied = Object.fromEntries(catalog.useful.slice(0, 3).map(({ name }) => [name, model?.item[name]]));
  // On the owner's own vectors a new item needs one, so the example sends a real item as it already is.
  const hasOwnVectors = catalog.status.encoder === "auto" && !catalog.status.model;
  if (hasOwnVectors && model) return { [id.name]: model.id, ...copied };
  return { [id.name]: "example-item", ...(named && { [named.name]: "Example item" }), ...copied };
}
