import { h, icon, show } from "./dom.js";
import { number } from "./format.js";

const UPLOAD = "M12 16V4m0 0L7 9m5-5 5 5M4 16v3a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-3";

export function field(label, control, hint) {
  return h("label.field", h("span.label", label), control, hint && h("span.hint", hint));
}

/** `choices` maps each value to its label. */
export function select(choices, attributes = {}) {
  return h("select", attributes, Object.entries(choices).map(([value, label]) => h("option", { value }, label)));
}

export function radios(name, choices, chosen) {
  const option = ([value, label]) =>
    h("label", h("input", { type: "radio", name, value, checked: value === chosen }), h("span", label));
  return h(".segments", Object.entries(choices).map(option));
}

/** A browser's spell checker may send text to its maker, so it is off. */
export function textBox(attributes) {
  return h("textarea", { required: true, spellcheck: "false", ...attributes });
}

/** A real file input stretched over the box, so dropping, clicking and the keyboard all work. */
export function fileDrop(label, hint) {
  const input = h("input", { type: "file", required: true, "aria-label": label });
  const caption = h("span.caption");
  const element = h(".drop", input, icon(UPLOAD), caption);
  const describe = () => {
    const [file] = input.files;
    element.classList.toggle("filled", Boolean(file));
    if (file) show(caption, h("strong", file.name), h("span.hint", `${number(Math.ceil(file.size / 1000))} kB`));
    else show(caption, h("strong", `Drop or choose a ${label.toLowerCase()}`), h("span.hint", hint));
  };
  input.addEventListener("change", describe);
  for (const name of ["dragenter", "dragleave", "drop"]) {
    input.addEventListener(name, () => element.classList.toggle("over", name === "dragenter"));
  }
  describe();
  return {
    element,
    /** Before a file is chosen, a stand-in that names one in the curl line. */
    get file() {
      return input.files[0] ?? new File([], "FILE");
    },
    set file(file) {
      const transfer = new DataTransfer();
      transfer.items.add(file);
      input.files = transfer.files;
      describe();
    },
  };
}

export const numberIn = (input) => (input.value === "" ? undefined : Number(input.value));
export const linesIn = (input) => input.value.split("\n").map((line) => line.trim()).filter(Boolean);
