// What each field is for, so that any catalog's items can be shown.
import { webAddress } from "./dom.js";
import { colour } from "./format.js";

export class Catalog {
  /** `fields` is from /v1/fields. `status` is null under a public key. */
  constructor(fields, status) {
    Object.assign(this, { fields, status });
    this.isPublic = !status;
    this.lacksLog = status?.events === 0;
    this.lacksBehaviour = status?.has_behaviour === false;
  }

  withRole(...roles) {
    return this.fields.filter((field) => roles.includes(field.role));
  }

  /** [name, value] for each field in those roles that the item has. */
  entries(item, ...roles) {
    const present = this.withRole(...roles).filter(({ name }) => Object.hasOwn(item, name) && item[name] != null);
    return present.map(({ name }) => [name, item[name]]);
  }

  title(id, item) {
    return this.entries(item, "title")[0]?.[1] ?? id;
  }

  image(item) {
    return this.entries(item, "image")
      .map(([, value]) => webAddress(value))
      .find(Boolean);
  }

  prose(item) {
    return this.entries(item, "text")
      .map(([, text]) => text)
      .sort((a, b) => b.length - a.length)[0];
  }

  /** Tag fields whose commonest values cover the most items come first: genres before cast. */
  get tagFields() {
    const reach = ({ values = [] }) => values.slice(1, 9).reduce((sum, { count }) => sum + count, 0);
    return this.withRole("tags").sort((a, b) => reach(b) - reach(a));
  }

  tags(item) {
    return this.tagFields.flatMap(({ name }) => [item[name] ?? []].flat().map((value) => [name, value]));
  }

  /** A colour for the item's leading tag. */
  tint(item) {
    const position = this.tagFields[0]?.values?.findIndex(({ value }) => value === this.tags(item)[0]?.[1]);
    return position >= 0 ? colour(position) : "var(--other)";
  }
}
