// What each field is for, and which matter most, so that any catalog's items can be shown.
import { colour } from "./format.js";

const PRICE = /price|prix|preis|precio|prezzo|pre[cç]o|prijs|cena|цена|価格/i;
const BRAND = /brand|vendor|manufacturer|marque|marke(?!t)|marca|hersteller/i;
const KIND = /categor|kategor|department|genre|type$/i;
const STOCK = /stock|availab/i;
// A catalog with fewer useful fields than this is filled up with its others.
const FEWEST_USEFUL = 3;

export const isRanged = ({ role }) => role === "number" || role === "date";

/** How many items the commonest values tell apart: more for genres than for cast. */
const reach = ({ values = [] }) => values.slice(1, 9).reduce((sum, { count }) => sum + count, 0);
/** 1 for a field that says what an item is, as a category does and a colour does not; else 0. */
const isKind = ({ name }) => (KIND.test(name) ? 1 : 0);
const varies = (field) => (isRanged(field) ? field.low !== field.high : field.values?.length > 1);

export class Catalog {
  /** The first argument is the answer of /v1/fields. `status` is null under a public key. */
  constructor({ fields, has_behaviour }, status) {
    this.fields = fields;
    this.status = status;
    this.isPublic = !status;
    this.hasBehaviour = has_behaviour;
    this.hasUsers = status?.events > 0 || status?.live_events > 0;

    // Of several prices or brands, the build has encoded the main one.
    const named = (role, pattern) =>
      this.withRole(role)
        .filter(({ name, low, values }) => pattern.test(name) && (low != null || values))
        .sort((a, b) => Number(b.encoded ?? 0) - Number(a.encoded ?? 0))[0];
    this.price = named("number", PRICE);
    this.brand = named("tags", BRAND);

    const tags = this.withRole("tags").sort((a, b) => isKind(b) - isKind(a) || reach(b) - reach(a));
    const ranked = [
      ...tags.slice(0, 1),
      ...this.withRole("number", "date"),
      ...tags.slice(1),
      ...this.withRole("flag"),
    ];
    const varied = ranked.filter(varies);
    const describing = varied.filter(({ encoded }) => encoded);
    const stock = varied.filter((field) => !isRanged(field) && STOCK.test(field.name));
    const useful = new Set([this.price, this.brand, ...describing, ...stock].filter(Boolean));
    const ordered = [...new Set([...useful, ...varied])];
    /** The fields that a shopper would care about, best first: not grams or SEO settings. */
    this.useful = ordered.slice(0, Math.max(useful.size, FEWEST_USEFUL));
    /** Those, and then the others that tell items apart. */
    this.filterable = ordered.filter(varies);
    this.tagFields = this.useful.filter((field) => field.role === "tags" && field !== this.brand);
  }

  field(name) {
    return this.fields.find((field) => field.name === name);
  }

  withRole(...roles) {
    return this.fields.filter((field) => roles.includes(field.role));
  }

  /** The item's values in the fields of one role. */
  values(item, role) {
    return entries(item, this.withRole(role)).map(([, value]) => value);
  }

  title(id, item) {
    return this.values(item, "title")[0] ?? id;
  }

  prose(item) {
    return this.values(item, "text").sort((a, b) => b.length - a.length)[0];
  }

  /** [field name, tag] for the item's useful tags, each tag once. */
  tags(item) {
    const all = entries(item, this.tagFields).flatMap(([{ name }, tags]) => [tags].flat().map((tag) => [name, tag]));
    return all.filter(([, tag], at) => all.findIndex(([, other]) => other === tag) === at);
  }

  /** A colour for the item's leading tag. */
  tint(item) {
    const position = this.tagFields[0]?.values?.findIndex(({ value }) => value === this.tags(item)[0]?.[1]);
    return position >= 0 ? colour(position) : "var(--other)";
  }
}

/** [field, value] for each of these fields that the item has. */
export function entries(item, fields) {
  const has = (field) => field && Object.hasOwn(item, field.name) && (item[field.name] ?? []).length !== 0;
  return fields.filter(has).map((field) => [field, item[field.name]]);
}
