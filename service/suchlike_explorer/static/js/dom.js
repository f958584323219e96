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

// A browser counts a mouse's clicks, but not always taps. Two this close, in milliseconds and pixels, are a pair.
const DOUBLE_TAP_TIME = 400;
const DOUBLE_CLICK_REACH = 24;

/** A button may change the page, and then the second half of a double click must not press what took its place. */
export function ignoreStrayClicks(element) {
  let first;
  function check(event) {
    const button = event.target.closest("button");
    const { timeStamp, clientX, clientY, detail } = event;
    const isNear = first && Math.hypot(clientX - first.clientX, clientY - first.clientY) < DOUBLE_CLICK_REACH;
    const isQuickTap = isNear && event.pointerType !== "mouse" && timeStamp - first.timeStamp < DOUBLE_TAP_TIME;
    const isSecond = isQuickTap || (isNear && detail > 1);
    if (isSecond && button !== first.button) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      // A press from the keyboard has a `detail` of 0.
      first = button && detail > 0 && { button, timeStamp, clientX, clientY };
    }
  }
  element.addEventListener("click", check, { capture: true });
}
