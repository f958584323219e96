import { remember } from "./address.js";
import { callsPanel } from "./calls.js";
import { cards } from "./card.js";
import { debounced, fill, h } from "./dom.js";
import { itemLink, itemPicker } from "./items.js";
import { heading } from "./layout.js";
import { profileSummary, userHistory } from "./profile.js";
import { refresher } from "./states.js";

const PAGE = 12;

function share(text) {
  const number = Number.parseFloat(text);
  return number >= 0 && number <= 1 ? number : null;
}

export function tasteView({ catalog, parameters, leaving }) {
  const taste = {
    user: parameters.get("user"),
    likes: parameters.getAll("likes"),
    dislikes: parameters.getAll("dislikes"),
  };
  const options = { diversity: share(parameters.get("diversity")), alpha: share(parameters.get("alpha")) };
  const [calls, results, chosen, summary] = [
    callsPanel(),
    h(".results", { tabindex: -1 }),
    h(".chosen"),
    h(".profile"),
  ];

  function mark(id, list) {
    for (const name of ["likes", "dislikes"]) taste[name] = taste[name].filter((other) => other !== id);
    if (list) taste[list].push(id);
    if (!document.activeElement.matches("input")) results.focus({ preventScroll: true });
    refresh();
  }

  const actions = ({ id }, title) => [
    h("button.like", { onclick: () => mark(id, "likes"), "aria-label": `Like ${title}` }, "Like"),
    h("button.dislike", { onclick: () => mark(id, "dislikes"), "aria-label": `Dislike ${title}` }, "Not for me"),
  ];

  const refresh = refresher(results, leaving, async (get) => {
    remember("taste", { ...taste, ...options });
    const call = ["v1/recommend", { ...taste, ...options, k: PAGE }];
    calls.show(call);
    const [answer, profile] = await Promise.all([get(...call), get("v1/profile", taste)]);
    fill(chosen, chips(taste, profile, mark), userHistory(taste, profile));
    fill(summary, profileSummary(catalog, profile));
    const empty = "There is nothing left to recommend.";
    return [caption(taste, answer), cards(catalog, answer, { href: itemLink, actions, empty })];
  });

  const changed = debounced(refresh);
  const panel = h(
    "aside.panel",
    itemPicker("Add an item you like", ({ id }) => mark(id, "likes")),
    !catalog.isPublic && userBox(taste, refresh),
    chosen,
    summary,
    slider(options, "diversity", ["Closest", "Most varied"], changed),
    !catalog.lacksBehaviour && alphaControl(options, changed),
  );
  refresh();
  const top = heading("Taste", "Like or dislike a few items, and watch the list change. Nothing here is stored.");
  return [top, h(".taste", panel, h("section", results, calls.element))];
}

function caption({ user }, { fallback }) {
  const start = fallback === "popular" ? "Popular now" : "From the catalog";
  const text = user ? `${start}, as nothing is known of the user “${user}”` : `${start}. Like something to begin.`;
  return h("h2.caption", { role: "status" }, fallback ? text : "Recommended for this taste");
}

function chips(taste, profile, mark) {
  const titles = new Map([...profile.likes, ...profile.dislikes].map(({ id, title }) => [id, title]));
  const chip = (list) => (id) => {
    const title = titles.get(id) ?? `${id} (unknown)`;
    const name = `Remove ${title} from ${list}`;
    return h(`button.chip.${list}`, { onclick: () => mark(id), "aria-label": name }, h("span", title));
  };
  return ["likes", "dislikes"].map((list) => taste[list].map(chip(list)));
}

function userBox(taste, refresh) {
  const input = h("input", { value: taste.user, placeholder: "Or a user’s id", "aria-label": "User id" });
  const onsubmit = (event) => {
    event.preventDefault();
    taste.user = input.value.trim();
    refresh();
  };
  return h("form.joined", { onsubmit }, input, h("button", "Load"));
}

function slider(options, name, ends, changed, start = 0) {
  const value = options[name] ?? start;
  const shown = h("output", value.toFixed(2));
  const oninput = ({ target }) => {
    options[name] = target.valueAsNumber;
    shown.textContent = options[name].toFixed(2);
    changed();
  };
  const input = h("input", { type: "range", min: 0, max: 1, step: 0.05, value, oninput, "aria-label": name });
  return h(
    ".slider",
    h("p", h("span", name), shown),
    input,
    h(
      "p.ends",
      ends.map((end) => h("small", end)),
    ),
  );
}

/** Moving the slider replaces the default ranking, and ticking the box brings that back. */
function alphaControl(options, changed) {
  const moved = () => changed((box.checked = false));
  const control = slider(options, "alpha", ["Content", "Behaviour"], moved, 0.5);
  const onchange = () => changed((options.alpha = box.checked ? null : control.querySelector("input").valueAsNumber));
  const box = h("input", { type: "checkbox", checked: options.alpha === null, onchange });
  return h(".alpha", control, h("label.choice", box, h("span", "Use the default blend instead")));
}
