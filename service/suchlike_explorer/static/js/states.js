// Empty, loading and error states.
import { get, send } from "./api.js";
import { fill, h } from "./dom.js";
import { notice, withCode } from "./layout.js";

export const loading = (text = "Loading…") => h(".notice.loading", { role: "status" }, h("span.spinner"), h("p", text));

/** `wayOut()` makes what is offered where asking again would not help. */
export function failure(error, retry, wayOut) {
  if (error.status === 401) document.dispatchEvent(new CustomEvent("keyneeded", { detail: error }));
  const titles = { 400: "That cannot be asked", 403: "This key cannot do that", 404: "Not found" };
  const onward = error.status < 500 ? wayOut?.() : h("button", { onclick: retry }, "Try again");
  const element = notice(titles[error.status] ?? "Something went wrong", h("p", withCode(error.message)), onward);
  element.classList.add("error");
  element.setAttribute("role", "alert");
  return element;
}

/**
 * Returns a function that fills `element` with what `render(get, post)` resolves to.
 * Each run cancels the one before, whose content stays, dimmed, until the new content comes.
 */
export function refresher(element, leaving, render, wayOut) {
  let controller;
  return async function refresh() {
    if (leaving.aborted) return;
    controller?.abort();
    controller = new AbortController();
    const signal = AbortSignal.any([controller.signal, leaving]);
    const onWait = (detail) => element.textContent === detail || fill(element, loading(detail));
    if (!element.firstChild) fill(element, loading());
    element.setAttribute("aria-busy", true);
    let content;
    try {
      content = await render(
        (path, parameters) => get(path, parameters, { signal, onWait }),
        (path, body) => send("POST", path, body, signal),
      );
    } catch (error) {
      if (!signal.aborted) content = failure(error, refresh, wayOut);
    }
    if (!signal.aborted) fill(element, content).setAttribute("aria-busy", false);
  };
}

/** An element that fills itself once. */
export function loaded(selector, leaving, render, wayOut) {
  const element = h(selector);
  refresher(element, leaving, render, wayOut)();
  return element;
}
