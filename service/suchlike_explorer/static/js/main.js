import { currentAddress, link } from "./address.js";
import { get, key } from "./api.js";
import { Catalog } from "./catalog.js";
import { fill, h } from "./dom.js";
import { plural } from "./format.js";
import { itemView } from "./item-view.js";
import { keyForm } from "./key-form.js";
import { notice } from "./layout.js";
import { mapView } from "./map-view.js";
import { qualityView } from "./quality-view.js";
import { referenceView } from "./reference-view.js";
import { searchView } from "./search-view.js";
import { failure, loading } from "./states.js";
import { tasteView } from "./taste-view.js";
import { themeButton } from "./theme.js";

const VIEWS = new Map([
  ["search", ["Search", searchView]],
  ["item", ["Item", itemView]],
  ["taste", ["Taste", tasteView]],
  ["map", ["Map", mapView]],
  ["quality", ["Quality", qualityView]],
  ["api", ["API", referenceView]],
]);

const [main, nav, summary, tools] = ["main", "nav", ".summary", ".tools"].map((part) => document.querySelector(part));
const leaveKey = h("button.quiet", { hidden: true, onclick: () => start(key.set(null)) }, "Forget key");
let catalog;
let visit = new AbortController();

function display(...content) {
  fill(main, content);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function navigate() {
  const { view, parameters } = currentAddress();
  const [title, render] = VIEWS.get(view) ?? ["Not found", () => notice("There is no such view")];
  visit.abort();
  visit = new AbortController();
  document.title = `${title} · suchlike`;
  for (const tab of nav.children) tab.setAttribute("aria-current", tab.hash === link(view) && "page");
  if (catalog) display(render({ catalog, parameters, leaving: visit.signal }));
}

async function loadCatalog() {
  const { fields } = await get("v1/fields");
  const status = await get("v1/status").catch((error) => (error.status === 403 ? null : Promise.reject(error)));
  const figures = status && [plural(status.items, "item"), status.users && plural(status.users, "user")];
  fill(summary, status ? figures.filter(Boolean).join(" · ") : "Public key");
  return new Catalog(fields, status);
}

async function start() {
  catalog = null;
  leaveKey.hidden = !key.get();
  fill(summary);
  display(loading());
  try {
    catalog = await loadCatalog();
  } catch (error) {
    const shown = failure(error, start);
    if (error.status !== 401) display(shown);
  }
  navigate();
}

document.addEventListener("keyneeded", ({ detail }) => {
  catalog = null;
  visit.abort();
  display(keyForm(detail, start));
});
addEventListener("hashchange", navigate);
fill(
  nav,
  [...VIEWS].map(([view, [title]]) => h("a", { href: link(view) }, title)),
);
fill(tools, leaveKey, themeButton());
start();
