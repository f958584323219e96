import { lastLink, parseAddress, reopen } from "./address.js";
import { get, key } from "./api.js";
import { Catalog } from "./catalog.js";
import { fill, h, ignoreStrayClicks } from "./dom.js";
import { plural } from "./format.js";
import { itemView } from "./item-view.js";
import { keyForm } from "./key-form.js";
import { heading, notice } from "./layout.js";
import { mapView } from "./map-view.js";
import { obstacleNotice } from "./obstacles.js";
import { returnTo, swapPlaces } from "./places.js";
import { qualityView } from "./quality-view.js";
import { referenceView } from "./reference-view.js";
import { resultsView } from "./results-view.js";
import { rulesView } from "./rules-view.js";
import { searchView } from "./search-view.js";
import { failure, loading } from "./states.js";
import { tasteView } from "./taste-view.js";
import { themeButton } from "./theme.js";

// `options` are the names that a view reads from its address.
const VIEWS = new Map(
  Object.entries({
    search: { title: "Search", render: searchView, options: ["q", "is.", "min.", "max.", "where", "sort", "shown"] },
    item: { title: "Item", render: itemView, options: ["id"] },
    taste: { title: "Taste", render: tasteView, options: ["user", "likes", "dislikes", "diversity", "alpha"] },
    map: { title: "Map", render: mapView, options: ["method", "colour", "item"], isSecret: true },
    quality: { title: "Quality", render: qualityView, options: ["split"], isSecret: true },
    rules: {
      title: "Rules",
      render: rulesView,
      options: ["edit", "scenario", "ask", "item", "q", "user"],
      isSecret: true,
    },
    results: { title: "Results", render: resultsView, options: ["scenario"], isSecret: true },
    api: { title: "API", render: referenceView, options: ["type"] },
  }),
);

const [main, nav, summary, tools] = ["main", "nav", ".summary", ".tools"].map((part) => document.querySelector(part));
const leaveKey = h("button.quiet", { hidden: true, onclick: forgetKey }, "Forget key");
let visit = new AbortController();

/** The tab's addresses and drafts go too, since they may hold what only that key could see. */
function forgetKey() {
  sessionStorage.clear();
  reopen();
}

function display(...content) {
  fill(main, content).setAttribute("aria-busy", false);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

/** Read for every view, since a rebuild can bring a log or other fields at any time. */
async function loadCatalog(signal) {
  const described = await get("v1/fields", {}, { signal });
  const status = described.key === "secret" ? await get("v1/status", {}, { signal }) : null;
  return new Catalog(described, status);
}

function showHeader(catalog, current) {
  const { status } = catalog;
  const figures = status && [plural(status.items, "item"), status.users && plural(status.users, "user")];
  fill(summary, status ? figures.filter(Boolean).join(" · ") : "Public key");
  const stay = (event) => {
    event.preventDefault();
    reopen();
  };
  const tab = ([view, { title }]) =>
    h("a", { href: lastLink(view), ...(view === current && { "aria-current": "page", onclick: stay }) }, title);
  fill(nav, [...VIEWS].filter(([, { isSecret }]) => !(isSecret && catalog.isPublic)).map(tab));
}

function content(catalog, { view, parameters }, leaving) {
  if (!VIEWS.has(view)) return heading("There is no such view");
  const { title, render, options, isSecret } = VIEWS.get(view);
  const stop =
    isSecret && catalog.isPublic
      ? notice("This view needs a secret key", h("button", { onclick: forgetKey }, "Use another key"))
      : obstacleNotice(catalog, view, options, parameters);
  return stop ? [heading(title), stop] : render({ catalog, parameters, leaving });
}

async function navigate() {
  visit.abort();
  visit = new AbortController();
  const leaving = visit.signal;
  const address = parseAddress();
  const place = swapPlaces();
  document.title = `${VIEWS.get(address.view)?.title ?? "Not found"} · suchlike`;
  leaveKey.hidden = !key.get();
  main.setAttribute("aria-busy", true);
  try {
    const catalog = await loadCatalog(leaving);
    showHeader(catalog, address.view);
    display(content(catalog, address, leaving));
    returnTo(place, main, leaving);
  } catch (error) {
    if (leaving.aborted) return;
    const shown = failure(error, navigate);
    if (error.status !== 401) display(shown);
  }
}

document.addEventListener("keyneeded", ({ detail }) => {
  visit.abort();
  fill(summary);
  fill(nav);
  display(keyForm(detail, navigate));
});
document.addEventListener("reopen", navigate);
addEventListener("hashchange", navigate);
ignoreStrayClicks(main);
fill(tools, leaveKey, themeButton());
fill(main, loading());
navigate();
