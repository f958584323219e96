// An item's image. Some exports have only its path, and then the site's address must be asked for.
import { h, webAddress } from "./dom.js";

const SITE = "suchlike.site";

function imageAddress(value) {
  // A report loads nothing, and as a file it may have no storage.
  const site = (location.protocol !== "file:" && localStorage.getItem(SITE)) || undefined;
  return URL.canParse(value, site) && webAddress(new URL(value, site).href);
}

/** The item's image, or its initials where there is none or it fails to load. */
export function picture(catalog, id, item) {
  const words = catalog.title(id, item).match(/[\p{L}\p{N}]+/gu) ?? [];
  const initials = words
    .filter((word, at) => !at || /^\p{Lu}/u.test(word))
    .slice(0, 2)
    .map((word) => [...word][0]);
  const src = catalog.values(item, "image").map(imageAddress).find(Boolean);
  const onload = () => image.classList.add("loaded");
  const image = src && h("img", { alt: "", loading: "lazy", src, onload, onerror: () => image.remove() });
  return h(".picture", { "aria-hidden": true, style: { "--tint": catalog.tint(item) } }, initials.join(""), image);
}

/** A form for the site's address, if the images of these items need one. */
export function siteForm(catalog, items, onSite) {
  const isPath = (value) => !URL.canParse(value);
  if (!items.some((item) => catalog.values(item, "image").some(isPath))) return null;
  const name = "The site’s address";
  const value = localStorage.getItem(SITE);
  const input = h("input", { type: "url", value, placeholder: "https://shop.example", "aria-label": name });
  const onsubmit = (event) => {
    event.preventDefault();
    localStorage.setItem(SITE, input.value);
    onSite();
  };
  return h(
    "details.aside",
    h(
      "summary",
      value ? `Images come from ${value}` : "The catalog has only paths for its images. Say which site has them",
    ),
    h("form.joined", { onsubmit }, input, h("button", "Show images")),
  );
}
