import { link, remember } from "./address.js";
import { callsPanel } from "./calls.js";
import { cards } from "./card.js";
import { debounced, fill, h } from "./dom.js";
import { itemLink, itemPicker } from "./items.js";
import { chip, heading, isNarrow } from "./layout.js";
import { profileBars, profileWords, userHistory } from "./profile.js";
import { refresher } from "./states.js";

const PAGE = 12;
const LISTS = ["likes", "dislikes"];

export function tasteView({ catalog, parameters, leaving }) {
  const taste = {
    user: parameters.get("user"),
    likes: parameters.getAll("likes"),
    dislikes: parameters.getAll("dislikes"),
  };
  const share = (name) => (parameters.get(name) ? Number(parameters.get(name)) : null);
  const options = { diversity: share("diversity"), alpha: share("alpha") };
  const calls = callsPanel(catalog);
  const results = h(".results", { tabindex: -1 });
  const chosen = h(".chosen");
  const words = h("div");
  const bars = h(".profile");

  function mark(id, list) {
    for (const name of LISTS) taste[name] = taste[name].filter((other) => other !== id);
    if (list) taste[list].push(id);
    if (!document.activeElement.matches("input")) results.focus({ preventScroll: true });
    refresh();
  }

  const actions = ({ id }, title) => [
    h("button.like", { onclick: () => mark(id, "likes"), "aria-label": `Like ${title}` }, "Like"),
    h("button.dislike", { onclick: () => mark(id, "dislikes"), "aria-label": `Dislike ${title}` }, "Not for me"),
  ];

  async function render(get) {
    remember("taste", { ...taste, ...options });
    const { user } = taste;
    const call = ["v1/recommend", { ...taste, ...options, k: PAGE }];
    calls.show(call);
    const asked = [get(...call), get("v1/profile", taste), user && get("v1/profile", { user })];
    const [answer, profile, stored] = await Promise.all(asked);
    const isBegun = Boolean(user) || LISTS.some((list) => taste[list].length);
    fill(chosen, chips(taste, profile, mark), isBegun && startAgain(), Boolean(user) && userHistory(user, stored));
    fill(words, profileWords(profile));
    fill(bars, profileBars(catalog, profile));
    const empty = "There is nothing left to recommend.";
    return [
      caption(answer, profile),
      cards(catalog, answer, { href: itemLink, actions, empty, plain: answer.fallback }),
    ];
  }

  const refresh = refresher(results, leaving, render, startAgain);
  const changed = debounced(refresh);
  const panel = h(
    "aside.panel",
    itemPicker("Add an item you like", ({ id }) => mark(id, "likes")),
    catalog.hasUsers && userBox(taste, refresh),
    chosen,
    words,
    h(
      "details.tuning",
      { open: !isNarrow() },
      h("summary", "Profile and tuning"),
      bars,
      slider(options, "diversity", ["Closest", "Most varied"], changed),
      catalog.hasBehaviour && alphaControl(options, changed),
    ),
  );
  refresh();
  const top = heading("Taste", "Like or dislike a few items, and watch the list change. No event is recorded.");
  return [top, h(".taste", panel, h("section", results, calls.element))];
}

const startAgain = () => h("a.button.quiet", { href: link("taste") }, "Start again");

function caption({ fallback }, { likes, dislikes }) {
  const start = fallback === "popular" ? "Popular now" : "From the catalog";
  let text = `${start}. Like something to begin.`;
  if (!fallback) text = "Recommended for this taste";
  else if (likes.length) text = `${start}, as the liked items give nothing to go on`;
  else if (dislikes.length) text = `${start}, away from what is disliked`;
  return h("h2.caption", { role: "status" }, text);
}

function chips(taste, profile, mark) {
  const titles = new Map([...profile.likes, ...profile.dislikes].map(({ id, title }) => [id, title]));
  function remover(list, id) {
    const title = profile.unknown.includes(id) ? `${id} (unknown)` : (titles.get(id) ?? id);
    const button = chip(title, `Remove ${title} from ${list}`, () => mark(id));
    button.classList.add(list);
    return button;
  }
  return LISTS.map((list) => taste[list].map((id) => remover(list, id)));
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
