// A view's whole state is in the fragment, #/view?name=value, which no server or proxy ever logs.
import { queryString } from "./api.js";

export const link = (view, parameters = {}) => `#/${view}${queryString(parameters)}`;

export function currentAddress() {
  const [, view, query] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  return { view: view || "search", parameters: new URLSearchParams(query) };
}

/** Keeps the address in step with the view, without a step in the history. */
export function remember(view, parameters) {
  if (currentAddress().view === view) history.replaceState(null, "", link(view, parameters));
}
