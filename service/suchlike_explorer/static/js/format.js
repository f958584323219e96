export const count = (number) => number.toLocaleString("en");
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const label = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
export const fact = (value) => (typeof value === "number" ? String(+value.toPrecision(12)) : String(value));

/** A sum of money, in a currency that the catalog does not name. */
export const amount = (number) => number.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const PALETTE_SIZE = 10;
export const colour = (position) => `var(--c${position % PALETTE_SIZE})`;
