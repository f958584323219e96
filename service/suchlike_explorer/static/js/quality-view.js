import { reopen } from "./address.js";
import { get } from "./api.js";
import { callsPanel } from "./calls.js";
import { heading } from "./layout.js";
import { quality, whatALogAdds } from "./quality.js";
import { loaded } from "./states.js";

// How often to ask whether a new build has come, in milliseconds.
const WATCH_EVERY = 3000;

export function qualityView({ catalog, parameters, leaving }) {
  const about = "Part of the log is hidden, and suchlike is trained again on the rest. Does it find what was hidden?";
  const top = heading("Quality", about);
  followBuilds(catalog.status.generation, leaving);
  if (!catalog.status.events) return [top, whatALogAdds(catalog.status)];
  const calls = callsPanel(catalog);
  calls.show(["v1/evaluation", {}]);
  const body = loaded(".quality", leaving, async (get) => quality(await get("v1/evaluation"), parameters.get("split")));
  return [top, body, calls.element];
}

/** People leave this view open while they build again. */
function followBuilds(generation, leaving) {
  async function check() {
    const status = !document.hidden && (await get("v1/status", {}, { signal: leaving }).catch(() => null));
    if (status && status.generation !== generation) reopen();
  }
  const timer = setInterval(check, WATCH_EVERY);
  leaving.addEventListener("abort", () => clearInterval(timer));
}
