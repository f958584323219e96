import { remember } from "./address.js";
import { callsPanel } from "./calls.js";
import { heading } from "./layout.js";
import { quality, whatALogAdds } from "./quality.js";
import { loaded } from "./states.js";

export function qualityView({ catalog, parameters, leaving }) {
  const top = heading(
    "Quality",
    "Part of the log is hidden, and suchlike is trained again on the rest. Does it find what was hidden?",
  );
  if (catalog.lacksLog) return [top, whatALogAdds()];
  const calls = callsPanel();
  calls.show(["v1/evaluation", {}]);
  const body = loaded(".quality", leaving, async (get) =>
    quality(await get("v1/evaluation"), parameters.get("split"), (split) => remember("quality", { split })),
  );
  return [top, body, calls.element];
}
