// A view's whole state is in the fragment, #/view?name=value, which no server or proxy ever logs.
import { queryString } from "./api.js";

const LAST = "suchlike.last.";

/** URLSearchParams as an object with a list for each name. */
export const lists = (parameters) =>
  Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)]));

export const link = (view, parameters = {}) => `#/${view}${queryString(parameters)}`;

export function parseAddress(hash = location.hash) {
  const [, view, query] = hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  return { view: view || "search", parameters: new URLSearchParams(query) };
}

/** Keeps the address in step with the view, without a step in the history, and keeps it for a return. */
export function remember(view, parameters) {
  if (parseAddress().view !== view) return;
  history.replaceState(history.state, "", link(view, parameters));
  sessionStorage.setItem(LAST + view, location.hash);
}

/** Where a view was left in this tab. */
export const lastLink = (view) => sessionStorage.getItem(LAST + view) ?? link(view);

/** Draws the view again, from what the server has now. */
export const reopen = () => document.dispatchEvent(new Event("reopen"));
