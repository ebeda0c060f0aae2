// A field has the name that the API gives it. So a form is read, and an error placed, by name.

import { h, show } from "./dom.js";
import { labels, worded } from "./wording.js";

const readers = new WeakMap();
let made = 0;

function readControl(control) {
  if (control.type === "checkbox") return control.checked || undefined;
  if (control.value === "") return undefined;
  return control.type === "number" ? Number(control.value) : control.value;
}

/** Makes any element a field. `read` gives its value, or undefined to leave it to the server. */
export function named(name, label, element, read) {
  labels.set(name, label);
  readers.set(element, read);
  element.dataset.name = name;
  element.append(h(".error"));
  return element;
}

export function labelled(label, control, hint) {
  const id = (control.id = `control-${++made}`);
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  const parts = [h("label.label", { for: id }, label), control, hint && h("span.hint", { id: `${id}-hint` }, hint)];
  return h(control.type === "checkbox" ? ".field.check" : ".field", parts);
}

/** `convert` turns what was entered into what is sent. */
export function field(name, label, control, hint, convert = (value) => value) {
  return named(name, label, labelled(label, control, hint), () => {
    const value = readControl(control);
    return value === undefined ? value : convert(value);
  });
}

export function group(name, label, content, read, hint) {
  return named(name, label, h("fieldset.field", h("legend.label", label), content, hint && h("span.hint", hint)), read);
}

/** Fields of one name give a list. */
export function valuesOf(root) {
  const values = {};
  for (const element of root.querySelectorAll("[data-name]")) {
    const [name, value] = [element.dataset.name, readers.get(element)()];
    if (value === undefined || value.length === 0) continue;
    values[name] = name in values ? [values[name], value].flat() : value;
  }
  return values;
}

export function unfold(element) {
  for (let fold = element; (fold = fold.parentElement?.closest("details")); ) fold.open = true;
}

/** Shows a refusal at the fields that it points to. False if it has more to say than they can. */
export function pointAt(form, { errors = [] } = {}) {
  const fields = [...form.querySelectorAll("[data-name]")];
  const places = errors.map(({ pointer }) => fields.find(({ dataset }) => pointer.split("/").includes(dataset.name)));
  if (!places.length || places.includes(undefined)) return false;
  places.forEach((place, at) => {
    const message = errors[at].detail.replace(`${place.dataset.name}: `, "");
    show(place.lastElementChild, h("p", { role: "alert" }, worded(message)));
    unfold(place.querySelector("input, select, textarea") ?? place);
  });
  places[0].querySelector(".picker summary, input, select, textarea, button")?.focus();
  places[0].scrollIntoView({ block: "nearest" });
  return true;
}

export function clearErrors(form) {
  for (const error of form.querySelectorAll(".error:not(:empty)")) show(error);
}

export const fold = (title, content, open = false) => h("details", { open }, h("summary", title), h(".fields", content));
export const checkBox = () => h("input", { type: "checkbox" });
export const numberBox = (attributes) => h("input", { type: "number", ...attributes });
/** A browser's spell checker may send text to its maker, so it is off. */
export const lineBox = (attributes) => h("input", { type: "text", spellcheck: "false", ...attributes });
export const textBox = (attributes) => h("textarea", { required: true, spellcheck: "false", ...attributes });

/** `choices` maps each value to its label. A list of pairs keeps its order whatever the values. */
export function optionsOf(choices) {
  return (Array.isArray(choices) ? choices : Object.entries(choices)).map(([value, label]) => h("option", { value }, label));
}

export const select = (choices, attributes = {}) => h("select", attributes, optionsOf(choices));

export function radios(choices, chosen) {
  const name = `radios-${++made}`;
  const option = ([value, label]) =>
    h("label", h("input", { type: "radio", name, value, checked: value === chosen }), h("span", label));
  return h(".segments", Object.entries(choices).map(option));
}

/** Any number of `choices`, which are pairs. `otherwise` says what choosing none means. */
export function picker(name, label, choices, otherwise, hint) {
  const [summary, list] = [h("summary", otherwise), h(".choices")];
  const read = () => [...list.querySelectorAll(":checked")].map(({ value }) => value);
  const option = ([value, text]) => h("label", h("input", { type: "checkbox", value }), text);
  // A survey has thousands of columns, so they are listed only when asked for.
  const ontoggle = () => list.hasChildNodes() || show(list, choices.map(option));
  const oninput = () => show(summary, read().join(", ") || otherwise);
  return group(name, label, h("details.picker", { ontoggle, oninput }, summary, list), read, hint);
}
