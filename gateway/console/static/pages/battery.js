import { batch, exampleFile } from "../api.js";
import { chart } from "../chart.js";
import { download, h, show } from "../dom.js";
import { number, percent } from "../format.js";
import { field, fileDrop, linesIn, numberIn } from "../inputs.js";
import { badge, bar, notice, stat, table, versionOf, warnings } from "../outputs.js";
import { workspace } from "../workspace.js";

const STATUSES = {
  ok: ["In service", "good"],
  end_of_life: ["End of life", "bad"],
  insufficient_history: ["Too little history", "warn"],
  out_of_distribution: ["Unfamiliar", "warn"],
};
const ROWS_SHOWN = 200;

const nameOf = ({ id, index }) => id ?? `Cell ${index + 1}`;
const statusOf = ({ result }) => (result ? badge(...STATUSES[result.status]) : badge("Not read", "bad"));
const range = (interval) => interval && `${number(interval.low)} to ${number(interval.high)}`;

function forecastChart({ history, forecast, eol_capacity_ah, interval }) {
  const points = (series, name) => series?.cycle.map((cycle, at) => [cycle, series[name][at]]) ?? [];
  const [measured, expected] = [points(history, "capacity_ah"), points(forecast, "capacity_ah")];
  const cycles = [...measured, ...expected].map(([cycle]) => cycle);
  if (!cycles.length) return null;
  const band = [...points(forecast, "low_ah"), ...points(forecast, "high_ah").reverse()];
  const limit = eol_capacity_ah ? [cycles[0], cycles.at(-1)].map((cycle) => [cycle, eol_capacity_ah]) : [];
  const series = [
    { name: `${percent(interval?.level)} band`, kind: "band", points: band },
    { name: "End of life", kind: "limit", points: limit },
    { name: "Measured", kind: measured.length > 1 ? "line" : "dots", points: measured },
    { name: "Forecast", kind: "dashed", points: expected },
  ];
  return chart({ label: "Capacity by cycle, with its forecast", x: "Cycle", y: "Capacity (Ah)", series });
}

function cell(item) {
  const heading = h(".headline", h("h3", nameOf(item)), statusOf(item));
  if (item.error) return [heading, notice("bad", item.error.detail)];
  const { rul_cycles, interval, soh, eol_cycle, eol_fraction, as_of_cycle, reason } = item.result;
  return [
    heading,
    h(
      ".stats",
      stat("Cycles left", number(rul_cycles), rul_cycles > 0 && `${percent(interval.level)} interval: ${range(interval)}`),
      stat("State of health", percent(soh, 1), `at cycle ${number(as_of_cycle)}`),
      stat("End-of-life cycle", number(eol_cycle), `at ${percent(eol_fraction)} of nominal`),
    ),
    reason && notice("warn", reason.message),
    forecastChart(item.result),
    warnings({ warnings: item.result.warnings.filter(({ code }) => code !== reason?.code) }),
  ];
}

function fleet(items) {
  const remaining = (item) => item.result?.rul_cycles ?? Number.MAX_VALUE;
  const ranked = items.toSorted((a, b) => remaining(a) - remaining(b));
  const shown = ranked.slice(0, ROWS_SHOWN);
  const longest = Math.max(1, ...shown.map((item) => item.result?.rul_cycles ?? 0));
  const unknown = items.filter((item) => item.result?.rul_cycles == null).length;
  const detail = h(".stack");
  const choose = (chosen) => {
    show(detail, cell(shown[chosen]));
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === chosen));
  };
  const buttons = shown.map((item, at) =>
    h("button.link", { type: "button", onclick: () => (choose(at), detail.scrollIntoView({ block: "nearest" })) }, nameOf(item)),
  );
  const row = ({ result }, at) => [
    buttons[at],
    h(".measure", number(result?.rul_cycles), result?.rul_cycles > 0 && bar(result.rul_cycles / longest, "info")),
    result?.rul_cycles ? range(result.interval) : "–",
    percent(result?.soh, 1),
    statusOf(shown[at]),
  ];
  choose(Math.max(0, shown.findIndex((item) => item.result?.forecast)));
  return [
    detail,
    h("h3", `${number(items.length)} cells, nearest their end first`),
    table("Fleet", ["Cell", "Cycles left", "Interval", "Health", "Status"], shown.map(row)),
    ranked.length > shown.length &&
      notice("warn", `Only the first ${ROWS_SHOWN} are shown. The download has them all, with ${number(unknown)} that have no estimate.`),
  ];
}

function build() {
  const drop = fileDrop("Cycler file", "Arbin, Maccor, Neware or BioLogic, or a table of cycles for one cell or a fleet");
  const nominal = h("input", { type: "number", step: "any", min: 0 });
  const threshold = h("input", { type: "number", step: "any", min: 1, max: 99, placeholder: "80" });
  const columns = h("textarea", { rows: 2, placeholder: "discharge_capacity_mah=Q out" });
  return workspace({
    title: "Cells",
    inputs: [
      drop.element,
      field("Nominal capacity (Ah)", nominal, "Needed unless the file has a column for it."),
      field("End of life (% of nominal)", threshold),
      h("details", h("summary", "Unusual headers"), field("Column names", columns, "One FIELD=HEADER a line.")),
    ],
    action: "Predict",
    waiting: "One cell gets a forecast with its band. A fleet is also ranked.",
    layout: "wide-result",
    async example() {
      drop.file = await exampleFile("fleet.csv");
      nominal.value = threshold.value = columns.value = "";
    },
    call: () => ({
      path: "/v1/battery/batch",
      form: {
        file: drop.file,
        nominal_capacity_ah: numberIn(nominal),
        eol_fraction: threshold.value && numberIn(threshold) / 100,
        columns: linesIn(columns),
        history: true,
      },
    }),
    async run(call, display, signal) {
      const progress = (count, total) => count % 100 || display(h("p.hint", `${number(count)} of ${number(total)} cells`), bar(count / total, "info"));
      const { items, ...end } = await batch(call, progress, { signal });
      const save = () => download("cells.jsonl", items.map((item) => `${JSON.stringify(item)}\n`).join(""), "application/x-ndjson");
      display(
        warnings(end),
        items.length > 1 ? fleet(items) : cell(items[0]),
        h(".headline", versionOf(end), h("button.small", { type: "button", onclick: save }, "Download as JSON Lines")),
      );
    },
  });
}

export default {
  name: "Battery",
  icon: "M4 7h13a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1H4a1 1 0 0 1-1-1V8a1 1 0 0 1 1-1zM21 10.5v3M6.5 10.5v3M10 10.5v3",
  title: "Battery life",
  lead: "Forecast how many cycles a lithium-ion cell has left, from the file that your cycler saves.",
  build,
};
