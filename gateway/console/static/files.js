// The one way to choose files, and to say how they are read.

import { json, Problem } from "./api.js";
import { h, icon, show } from "./dom.js";
import { count, size } from "./format.js";
import { field, lineBox, named, pointAt, select, valuesOf } from "./inputs.js";
import { warnings } from "./outputs.js";

const UPLOAD = "M12 16V4m0 0L7 9m5-5 5 5M4 16v3a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-3";
const NAMES_SHOWN = 4;
const NO_TABLE = { source: {}, sheets: [], columns: [], suggested: {} };
const ENCODINGS = {
  "": "Detect it",
  "utf-8": "UTF-8",
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  gbk: "Chinese, simplified",
  big5: "Chinese, traditional",
  cp932: "Japanese",
  cp949: "Korean",
  "mac-roman": "Old Macintosh",
};
let choices = 0;

/** The files as they are now. A result, its download and its continuation all come from this copy. */
export async function withCopies(call) {
  if (!call.form.file) throw Problem.of("Choose a file first.", "file");
  const copy = async (file) => {
    const content = await file.arrayBuffer().catch(() => {
      const cause = "has changed since it was chosen, or is a folder. Choose the file again: its settings will stay.";
      throw Problem.of(`'${file.name}' ${cause}`, "file");
    });
    return new File([content], file.name);
  };
  return { ...call, form: { ...call.form, file: await Promise.all(call.form.file.map(copy)) } };
}

export const columnPairs = ({ columns }) =>
  columns.filter(({ name }) => name).map(({ name, description }) => [name, description && description !== name ? `${name}: ${description.slice(0, 60)}` : name]);

/** Our guess is selected but not sent, so each of several files keeps a guess of its own. */
export function columnField(outline, name, label, { guess = outline.suggested[name]?.[0], none = "None found", hint, convert } = {}) {
  const control = outline.columns.length ? select([["", guess ? `${guess} (our guess)` : none], ...columnPairs(outline)]) : lineBox();
  return field(name, label, control, hint, convert);
}

/**
 * A box to drop files on, then their fields: `settings()`, which last as long as the files' names,
 * and `columns(outline)`, which last as long as their columns. `inspect` is the route that gives the
 * outline. It is asked again when a field in `reading` changes, and `follow` sees each answer.
 */
export function fileChooser({ label, hint, inspect, settings, columns, follow, ...options }) {
  const { multiple = true, reading = ["sheet", "encoding"], isTable = () => true } = options;
  // A real input is stretched over the box, so that clicking and the keyboard work.
  const input = h("input", { type: "file", multiple, "aria-label": label });
  const caption = h("span.caption");
  const drop = h(".drop", input, icon(UPLOAD), caption);
  const [remarks, sheet, encoding, chosen, own] = [h(".stack"), h(".contents"), h(".contents"), h(".contents"), h(".contents")];
  const box = named("file", label, h(".field", drop), () => files);
  const element = h(".stack", box, remarks, h(".fields", sheet, chosen, encoding, own));
  let [files, outline, layout, asking] = [[], NO_TABLE];
  const changed = () => element.dispatchEvent(new Event("input", { bubbles: true }));

  function set(given) {
    const names = (some) => JSON.stringify(some.map(({ name }) => name));
    if (names(given) !== names(files)) {
      [outline, layout] = [NO_TABLE];
      for (const part of [sheet, encoding, chosen]) show(part);
      show(own, given.length > 0 && settings?.());
      follow?.(NO_TABLE);
    }
    files = given;
    describe();
    changed();
    return look();
  }

  function describe() {
    drop.dataset.choice = files.length ? `files-${++choices}` : "";
    const names = files.slice(0, NAMES_SHOWN).map(({ name }) => name).join(", ") + (files.length > NAMES_SHOWN ? ", …" : "");
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    if (files.length) show(caption, h("strong", names), h("span.hint", `${count(files.length, "file")}, ${size(bytes)}`));
    else show(caption, h("strong", `Drop or choose ${multiple ? "files" : "a file"}`), h("span.hint", hint));
  }

  function readingFields() {
    const values = valuesOf(element);
    return Object.fromEntries(reading.map((name) => [name, values[name]]));
  }

  async function look() {
    asking?.abort();
    if (!files.length) return show(remarks);
    const { signal } = (asking = new AbortController());
    const sent = readingFields();
    const first = files.find(isTable);
    const form = { file: first && [first], ...sent };
    show(remarks, h("p.hint", "Reading the columns…"));
    // Whatever is wrong with the file is said in full when it is sent.
    const found = await withCopies({ path: inspect, form }).then((call) => json(call, { signal })).catch(() => {});
    if (signal.aborted) return;
    const hasOtherSheets = String(found?.sheets ?? outline.sheets) !== String(outline.sheets);
    outline = found ?? outline;
    show(remarks, warnings(found ?? {}), found && files.length > 1 && h("p.hint", "These are the first table's columns. A choice applies to every file."));
    if (reading.includes("sheet") && hasOtherSheets) {
      const sheets = [["", `${outline.source.sheet} (our guess)`], ...outline.sheets.map((name) => [name, name])];
      show(sheet, outline.sheets.length > 1 && field("sheet", "Sheet", select(sheets)));
    }
    if (reading.includes("encoding") && !outline.sheets.length && !encoding.hasChildNodes()) {
      show(encoding, field("encoding", "Encoding", select(ENCODINGS)));
    }
    const names = JSON.stringify(outline.columns.map(({ name }) => name));
    if (names !== layout) show(chosen, columns(outline));
    layout = names;
    // A choice that went with the old columns was still in that question.
    if (JSON.stringify(readingFields()) !== JSON.stringify(sent)) return ((layout = undefined), look());
    follow?.(outline);
    // Not an input event, which would clear an error that is on show.
    element.dispatchEvent(new Event("refresh", { bubbles: true }));
  }

  function take(list) {
    const given = [...list];
    input.value = ""; // So that a corrected file of the same name can be chosen again.
    if (given.length > 1 && !multiple) pointAt(element, Problem.of("This takes one file at a time.", "file").document);
    else if (given.length) set(given);
  }

  input.addEventListener("change", () => take(input.files));
  drop.addEventListener("drop", (event) => (event.preventDefault(), take(event.dataTransfer.files)));
  for (const name of ["dragenter", "dragleave", "drop"]) {
    drop.addEventListener(name, () => drop.classList.toggle("over", name === "dragenter"));
  }
  element.addEventListener("change", ({ target }) => reading.includes(target.closest("[data-name]")?.dataset.name) && look());
  addEventListener("reset", ({ target }) => target.contains(element) && set([]));
  describe();
  return {
    element,
    set,
    get outline() {
      return outline;
    },
  };
}
