// What in a link cannot be used by this view, on this index, with this key.
import { link, lists } from "./address.js";
import { h } from "./dom.js";
import { notice } from "./layout.js";

const isShare = (text) => text.trim() !== "" && text >= 0 && text <= 1;
const notAShare = (text) => !isShare(text) && "It must be a number from 0 to 1.";

function missingField(name, catalog) {
  if (catalog.field(name)) return false;
  return catalog.isPublic ? `This key sees no field “${name}”.` : `The catalog has no field “${name}”.`;
}

function userObstacle(_, catalog) {
  if (catalog.isPublic) return "Only a secret key can name a user.";
  return !catalog.hasUsers && "This index has no events, and so no users.";
}

// Each says why a value of that option cannot be used, or gives false.
const CHECKS = {
  user: userObstacle,
  alpha: (text, catalog) => (catalog.hasBehaviour ? notAShare(text) : "This index knows no behaviour to mix in."),
  diversity: notAShare,
  sort: (text, catalog) => missingField(text.replace(/^-/, ""), catalog),
  colour: missingField,
};

function reason(name, value, options, catalog) {
  const [, prefix, field] = name.match(/^(\w+\.)(.*)/s) ?? [];
  if (!options.includes(prefix ?? name)) return "This view has no such option.";
  return prefix ? missingField(field, catalog) : CHECKS[name]?.(value, catalog);
}

/** A notice with a way on, or null if all can be used. In `options`, "is." stands for is.FIELD. */
export function obstacleNotice(catalog, view, options, parameters) {
  const usable = new URLSearchParams();
  const obstacles = [];
  for (const [name, value] of parameters) {
    const why = value !== "" && reason(name, value, options, catalog);
    if (why) obstacles.push(h("p", h("code", `${name}=${value}`), " ", why));
    else usable.append(name, value);
  }
  if (!obstacles.length) return null;
  const onward = () => location.replace(link(view, lists(usable)));
  const button = h("button.primary", { onclick: onward }, `Go on without ${obstacles.length > 1 ? "them" : "it"}`);
  return notice("Part of this link cannot be used here", obstacles, button);
}
