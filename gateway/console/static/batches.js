// The one way from files to a table of results that can be taken away.

import { batch, exampleFile } from "./api.js";
import { curl } from "./curl.js";
import { downloads } from "./documents.js";
import { button, h, show } from "./dom.js";
import { count, number } from "./format.js";
import { fileChooser, withCopies } from "./files.js";
import { checkBox, labelled } from "./inputs.js";
import { bar, notice, smallPrint, terms, warnings } from "./outputs.js";
import { dataTable } from "./tables.js";
import { worded } from "./wording.js";
import { workspace } from "./workspace.js";

const PROGRESS_MS = 200;
// A wider file's own columns are in the download, but would swamp the page.
const MOST_COLUMNS_SHOWN = 40;

export const nameOf = ({ id, file, row, index }) => id ?? (row ? `Row ${row}` : (file ?? `Item ${index + 1}`));

/** `hidden` names the kept cells that the page itself shows. */
function opened(line, lines, { detail, hidden = [] }) {
  const own = Object.entries(line.kept ?? {}).filter(([name, value]) => value && !hidden.includes(name));
  return [
    line.error && notice("bad", worded(line.error.detail)),
    detail(line, lines),
    line.result && warnings(line.result),
    own.length > 0 && h("details", h("summary", "Your columns"), terms(own)),
  ];
}

function results(lines, view) {
  const place = (line) => [line.file !== nameOf(line) && line.file, line.id && line.row && `row ${line.row}`].filter(Boolean).join(", ");
  const name = { name: view.heading, value: nameOf, cell: (line) => [nameOf(line), h("span.hint", place(line))] };
  if (lines.length === 1) return [h("h3", nameOf(lines[0])), opened(lines[0], lines, view)];
  return dataTable({
    label: "results",
    columns: [name, ...view.columns],
    groups: [...view.groups, { name: "Not read", tone: "bad", has: ({ error }) => error }],
    rank: view.rank,
    text: ({ file, kept, error }) => [file, error?.detail, ...Object.values(kept ?? {})].join("\n"),
    detail: (line) => opened(line, lines, view),
  }).set(lines);
}

/**
 * `files` is for the file chooser, and `inputs` are settings that suit any file. `view` has the
 * table's `heading`, `columns`, `groups`, `rank` and `detail`, and `asks`: fields that only the page
 * needs. `pins(line)` names further models, so that a download has the results that are on show.
 */
export function batchWorkspace({ service, noun, files, inputs, sample, view, pins, hasDocuments, ...rest }) {
  const chooser = fileChooser({ inspect: `/v1/${service}/inspect`, ...files });
  const keep = () => (!hasDocuments || chooser.outline.columns.length ? "*" : undefined);
  const withFields = (call, fields) => ({ ...call, form: { ...call.form, ...fields } });
  const pinned = ({ call, lines, model_version }) => {
    const answered = lines.find(({ result }) => result);
    return withFields(call, { model_version, ...(answered && pins?.(answered)) });
  };
  let resumed;

  function whole(run) {
    const [withOwn, kept] = [checkBox(), run.lines.some(({ row }) => row) ? "*" : undefined];
    withOwn.checked = true;
    const callFor = (format) => withFields(pinned(run), { format, keep: withOwn.checked ? kept : undefined });
    return downloads({ csv: "CSV", xlsx: "Excel" }, callFor, "results", kept && labelled("With my own columns", withOwn));
  }

  function cutShort(run, again) {
    const part = run.total ? `${number(run.lines.length)} of ${count(run.total, noun)}` : `the first ${count(run.lines.length, noun)}`;
    const text = h("p", h("strong", `Incomplete: only ${part}.`), " What needs attention most may be among the rest.");
    return notice("bad", h(".headline", text, button(".small", "Continue", () => ((resumed = run), again()))));
  }

  async function run(call, { display, signal, again }) {
    const state = resumed ?? { lines: [], call: await withCopies(call) };
    resumed = undefined;
    const progress = h(".stack", h("p.hint", "Sending and reading…"));
    let [shownAt, isWhole] = [0, false];
    function onProgress() {
      if (performance.now() < shownAt + PROGRESS_MS) return;
      shownAt = performance.now();
      const { lines, total } = state;
      show(progress, h("p.hint", total ? `${number(lines.length)} of ${count(total, noun)}` : count(lines.length, noun)), total > 0 && bar(lines.length / total, "info"));
    }
    display(progress);
    try {
      const shown = { ...view.asks, keep: chooser.outline.columns.length > MOST_COLUMNS_SHOWN ? undefined : keep() };
      await batch(withFields(pinned(state), shown), state, onProgress, { signal });
      isWhole = true;
    } finally {
      const top = isWhole ? whole(state) : cutShort(state, again);
      display(state.lines.length > 0 && [top, smallPrint(state), results(state.lines, view), view.caveat && h("p.hint", view.caveat)]);
    }
  }

  return workspace({
    inputs: [chooser.element, inputs],
    layout: "stacked",
    example: async () => chooser.set([await exampleFile(sample)]),
    call: (form) => ({ path: `/v1/${service}/batch`, form }),
    script: (call) => curl(withFields(call, { keep: keep(), format: "csv" })),
    run,
    ...rest,
  });
}
