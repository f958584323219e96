// What the views share about items.
import { link } from "./address.js";
import { get } from "./api.js";
import { picker } from "./picker.js";

export const itemLink = (id) => link("item", { id });

const suggest = async (q) => (await get("v1/suggest", { q, k: 8 })).suggestions;
export const itemPicker = (name, onPick) => picker(name, suggest, onPick);

/** The most popular items, to start from or to give as examples. */
export const someItems = async (get, k) => (await get("v1/recommend", { k })).results;
