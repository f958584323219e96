// Elements are made here and nowhere else. Strings only ever become text nodes, so catalog text stays text.

/** h("a.chip.small", { href, onclick }, "text", child, [more]). Null and false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) setAttributes(element, children.shift());
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

function setAttributes(element, { style = {}, ...attributes }) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
}

/** The value if it is a web address, and otherwise null: a catalog's "javascript:" link goes nowhere. */
export function webAddress(value) {
  return typeof value === "string" && /^https?:\/\//i.test(value) ? value : null;
}

export function debounced(action, milliseconds = 140) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
