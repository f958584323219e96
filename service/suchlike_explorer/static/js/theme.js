// Light or dark follows the system until the button is pressed.
import { h } from "./dom.js";

const KEY = "suchlike.theme";
const root = document.documentElement;

export function themeButton() {
  root.dataset.theme = localStorage.getItem(KEY) ?? "";
  const onclick = () => {
    const dark = root.dataset.theme
      ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem(KEY, root.dataset.theme);
    document.dispatchEvent(new Event("themechange"));
  };
  const name = "Switch between light and dark";
  return h("button.quiet.theme", { onclick, title: name, "aria-label": name });
}
