// Elements are built from nodes and strings, never from markup, so users' text stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return show(element, children);
}

/** `h("p.note", { id: "a" }, "text", child)`. The attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  return fill(element, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const nameOf = (control) => control.getAttribute("aria-label") ?? control.textContent;

/**
 * Replaces an element's content. Lists are flattened, and null and false are left out.
 * The keyboard's focus passes from a button or link that is replaced to its namesake.
 */
export function show(element, ...children) {
  const focused = document.activeElement;
  const hadFocus = focused !== element && element.contains(focused);
  const content = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) content.append(child);
  element.replaceChildren(content);
  if (hadFocus) {
    const namesake = [...element.querySelectorAll("button, a")].find((one) => nameOf(one) === nameOf(focused));
    (namesake ?? element.closest("[tabindex]"))?.focus({ preventScroll: true });
  }
  return element;
}

export const button = (selector, label, onclick, attributes) => h(`button${selector}`, { type: "button", onclick, ...attributes }, label);

export function icon(path) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: path }));
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
