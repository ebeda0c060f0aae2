import { batchWorkspace, nameOf } from "../batches.js";
import { chart } from "../chart.js";
import { h } from "../dom.js";
import { columnField } from "../files.js";
import { exactPercent, NONE, number, percent } from "../format.js";
import { checkBox, field, fold, labelled, lineBox, named, numberBox, select } from "../inputs.js";
import { badge, notice, stat } from "../outputs.js";
import { worded } from "../wording.js";

// In the order of the fleet's table.
const STATES = {
  failed: ["Failed", "bad"],
  end_of_life: ["End of life", "bad"],
  sudden_change: ["Sudden change", "bad"],
  out_of_distribution: ["No estimate", "warn"],
  ok: ["In service", "good"],
  insufficient_history: ["Too little history", "warn"],
};
const ROLES = {
  cycle: "Cycle",
  discharge_capacity: "Discharge capacity",
  nominal_capacity: "Nominal capacity",
  time: "Time, in a cycler's log",
  current: "Current, in a cycler's log",
};
const BASES = { nominal: "nominal", first: "the first capacity" };

function stateOf({ result }) {
  if (result?.failed) return "failed";
  return result?.reason?.code === "sudden_change" ? "sudden_change" : result?.status;
}

const describeState = (line) => STATES[stateOf(line)] ?? ["Not read", "bad"];
const range = (interval) => `${number(interval.low)} to ${number(interval.high)}`;
const capacity = (ah) => (ah < 0.1 ? `${(1000 * ah).toPrecision(4)} mAh` : `${ah.toPrecision(4)} Ah`);

/** Cells at their end come first, then those that nobody can vouch for, then the rest by life left, and last the young. */
function rank(line) {
  const place = Object.keys(STATES).indexOf(stateOf(line) ?? "out_of_distribution");
  return 1e9 * place + (line.result?.rul_cycles ?? 0);
}

function forecastChart({ history, forecast, eol_capacity_ah, interval, as_of_cycle }) {
  const points = (series, name) => series?.cycle.map((cycle, at) => [cycle, series[name][at]]) ?? [];
  const [measured, expected] = [points(history, "capacity_ah"), points(forecast, "capacity_ah")];
  const [lows, highs] = ["low_ah", "high_ah"].map((name) => [...points(forecast, name), ...points(forecast?.later, name)]);
  const ends = forecast ? [interval.low, interval.high].map((cycles) => [as_of_cycle + cycles, eol_capacity_ah]) : [];
  const cycles = [...measured, ...lows, ...ends].map(([cycle]) => cycle);
  if (!cycles.length) return null;
  const level = percent(interval?.level);
  const readings = [
    ...measured.map(([cycle, ah]) => [cycle, `Cycle ${number(cycle)}: ${capacity(ah)} measured`]),
    ...expected.map(([cycle, ah], at) => [cycle, `Cycle ${number(cycle)}: ${capacity(ah)} forecast, from ${capacity(lows[at][1])} to ${capacity(highs[at][1])}`]).slice(1),
  ];
  const series = [
    { name: `${level} band`, kind: "band", points: [...lows, ...highs.toReversed()] },
    { name: `End of life${eol_capacity_ah ? `, ${capacity(eol_capacity_ah)}` : ""}`, kind: "limit", points: eol_capacity_ah ? [cycles[0], cycles.at(-1)].map((cycle) => [cycle, eol_capacity_ah]) : [] },
    { name: `When it ends (${level})`, kind: "span", points: ends },
    { name: "Measured", kind: measured.length > 1 ? "line" : "dots", points: measured },
    { name: "Forecast", kind: "dashed", points: expected },
  ];
  return chart({ label: "Capacity by cycle, with its forecast", x: "Cycle", y: "Capacity (Ah)", series, readings, first: Math.max(0, measured.length - 1) });
}

function cell(line, lines) {
  if (!line.result) return null;
  const { rul_cycles, interval, soh, eol_cycle, eol_fraction, eol_relative_to, as_of_cycle, reason, references_used, warnings } = line.result;
  const references = references_used.map((index) => nameOf(lines[index] ?? { index }));
  return [
    h(
      ".stats",
      stat("Cycles left", number(rul_cycles), rul_cycles > 0 && `${percent(interval.level)} interval: ${range(interval)}`),
      stat("State of health", percent(soh, 1), `at cycle ${number(as_of_cycle)}`),
      stat("End-of-life cycle", number(eol_cycle), `at ${exactPercent(eol_fraction)} of ${BASES[eol_relative_to]}`),
      h("div", badge(...describeState(line))),
    ),
    reason && !warnings.some(({ code }) => code === reason.code) && notice("warn", worded(reason.message)),
    forecastChart(line.result),
    references.length > 0 && h("p.hint", `Reference cells that counted, the most alike first: ${references.join(", ")}.`),
  ];
}

function columns(outline) {
  const unit = select({ "": "As the headers say, or Ah", _ah: "Ah", _mah: "mAh" });
  const guessFor = (role) => outline.suggested[role]?.[0] ?? (role === "discharge_capacity" ? outline.suggested.capacity?.[0] : undefined);
  const mapping = ([role, label]) => {
    const convert = (header) => `${role}${role.endsWith("capacity") ? unit.value : ""}=${header}`;
    return columnField(outline, "columns", label, { guess: guessFor(role), convert });
  };
  const fields = [...Object.entries(ROLES).map(mapping), labelled("Unit of the capacities that you chose", unit)];
  const isInDoubt = !guessFor("current") && !(guessFor("cycle") && (guessFor("discharge_capacity") || guessFor("soh")));
  return [
    columnField(outline, "id_column", "Name each cell by", { guess: guessFor("id"), none: "The file is one cell" }),
    named("columns", "Columns", h(".field.wide", fold("Columns", fields, isInDoubt && outline.columns.length > 0)), () => undefined),
  ];
}

const settings = () => [
  field("nominal_capacity_ah", "Nominal capacity (Ah)", numberBox({ step: "any", min: 0 }), "Needed unless the file has a column for it."),
  field("chemistry", "Chemistry", lineBox({ placeholder: "Such as LFP or NMC" })),
  field("same_batch", "Use the cells as references", checkBox(), "If they share a design and a test, finished and older cells correct the others' estimates."),
  field("join", "The files are parts of one cell", checkBox(), "Their cycles are joined, in order."),
];

const fleet = () =>
  batchWorkspace({
    service: "battery",
    title: "Cells",
    noun: "cell",
    action: "Predict",
    waiting: "One cell gets a forecast with its band. A fleet is also ranked.",
    sample: "fleet.csv",
    files: { label: "Cycler files", hint: "A cycler's exports, or tables of cycles for one cell or a fleet, with any reference cells", settings, columns },
    inputs: h(
      ".fields",
      field("eol_fraction", "End of life (%)", numberBox({ step: "any", min: 1, max: 99, placeholder: 80 }), "The model that ships takes 50 to 90.", (share) => Number((share / 100).toFixed(8))),
      field("eol_relative_to", "As a share of", select({ "": "Nominal capacity", first: "The first capacity" })),
    ),
    view: {
      heading: "Cell",
      asks: { history: true },
      columns: [
        { name: "Status", value: (line) => describeState(line)[0], cell: (line) => badge(...describeState(line)) },
        { name: "Cycles left", value: ({ result }) => result?.rul_cycles, cell: ({ result }) => number(result?.rul_cycles) },
        { name: "Interval", cell: ({ result }) => (result?.rul_cycles ? range(result.interval) : NONE) },
        { name: "Health", value: ({ result }) => result?.soh, cell: ({ result }) => percent(result?.soh, 1) },
        { name: "Warnings", value: ({ result }) => result?.warnings.length },
      ],
      groups: Object.entries(STATES).map(([state, [name, tone]]) => ({ name, tone, has: (line) => stateOf(line) === state })),
      rank,
      detail: cell,
    },
  });

export default {
  name: "Battery",
  service: "battery",
  scope: "battery",
  icon: "M4 7h13a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1V8a1 1 0 0 1 1-1zM21 10.5v3M6.5 10.5v3M10 10.5v3",
  title: "Battery life",
  lead: "Forecast how many cycles a lithium-ion cell has left, from the files that your cycler saves.",
  views: { fleet: ["Cells", fleet] },
};
