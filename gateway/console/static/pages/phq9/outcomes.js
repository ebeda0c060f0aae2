import { exampleFile, json, text } from "../../api.js";
import { chart } from "../../chart.js";
import { downloads, openDocument, report, savedName } from "../../documents.js";
import { h } from "../../dom.js";
import { columnField, columnPairs, fileChooser, withCopies } from "../../files.js";
import { count, NONE, number, percent } from "../../format.js";
import { field, fold, lineBox, numberBox, picker, select } from "../../inputs.js";
import { actionButton, badge, smallPrint, stat } from "../../outputs.js";
import { dataTable, table } from "../../tables.js";
import { workspace } from "../../workspace.js";
import { formsFile, groupsField, missingField, subsetField } from "./reading.js";

const ATTENTION = {
  self_harm: ["Self-harm", "bad"],
  self_harm_not_rechecked: ["Self-harm, not asked again", "bad"],
  worsening: ["Worsening", "warn"],
  unscored: ["Not scored", "warn"],
  overdue: ["Overdue", "warn"],
};
const STATUSES = {
  not_eligible: "Never 10 or more",
  waiting: "Too early to say",
  due: "Follow-up is due",
  missed: "Follow-up was missed",
  no_response: "No response",
  response: "Response",
  remission: "Remission",
};
const ITEM_9 = { true: "Above 0", false: "Not at all", null: "Unknown" };
const DATE_ORDERS = { "": "Detect it", dmy: "Day, month, year", mdy: "Month, day, year", ymd: "Year, month, day" };

function visits({ series }) {
  const points = series.filter(({ day, total }) => day !== null && total !== null).map(({ day, total }) => [day, total]);
  const cutOff = [points[0], points.at(-1)].map((point) => [point?.[0], 10]);
  const lines = [{ name: "Cut-off", kind: "limit", points: cutOff }, { name: "Total", kind: "line", points }, { name: "Visit", kind: "dots", points }];
  const row = ({ date, day, total, self_harm, row: place }) => [date ?? NONE, number(day), number(total), ITEM_9[self_harm], place];
  return [points.length > 1 && chart({ label: "Total at each visit", x: "Day", y: "Total", yRange: [0, 27], series: lines }), table(["Date", "Day", "Total", "Item 9", "Row"], series.map(row), "Visits")];
}

const patients = () =>
  dataTable({
    label: "patients",
    columns: [
      { name: "Patient", value: ({ id }) => id },
      { name: "Attention", cell: ({ attention }) => attention.map((reason) => badge(...ATTENTION[reason])) },
      { name: "Outcome", value: ({ status }) => STATUSES[status] },
      { name: "Index total", value: ({ index }) => index?.total },
      { name: "Last total", value: ({ last }) => last?.total },
      { name: "Change", value: ({ change }) => change },
      { name: "Days since", value: ({ days_since_last }) => days_since_last },
    ],
    groups: Object.entries(ATTENTION).map(([reason, [name, tone]]) => ({ name, tone, has: ({ attention }) => attention.includes(reason) })),
    text: ({ groups }) => Object.values(groups).join("\n"),
    detail: visits,
  });

function rates({ eligible, screened, rates: shares, groups }) {
  const rate = (label, { estimate, low, high, count: part, n }) =>
    stat(label, percent(estimate), n > 0 && `${number(part)} of ${number(n)}; 95% interval ${percent(low)} to ${percent(high)}`);
  const share = ({ estimate, count: part }) => `${percent(estimate)} (${number(part)})`;
  const row = ({ factor, level, eligible: n, rates: own }) => [`${factor}: ${level ?? "none"}`, number(n), ...[own.follow_up, own.response, own.remission].map(share)];
  return [
    h(
      ".stats",
      stat("Scored 10 or more", number(eligible), `of ${count(screened, "patient")}`),
      rate("Followed up", shares.follow_up),
      rate("Response", shares.response),
      rate("Remission", shares.remission),
    ),
    groups.length > 0 && h("details", h("summary", "Rates by group"), table(["Group", "10 or more", "Followed up", "Response", "Remission"], groups.map(row))),
  ];
}

export function outcomes() {
  const several = (outline, name, label, hint) => {
    const guess = outline.suggested[name] ?? [];
    return picker(name, label, columnPairs(outline), guess.length ? `${guess.join(", ")} (our guess)` : "None found", hint);
  };
  const columns = (outline) => [
    columnField(outline, "patient", "Patient"),
    several(outline, "date", "Date", "One for each visit, if they are side by side."),
    several(outline, "total", "Total", "For forms without their items."),
    groupsField(outline, "Clinician, site or arm"),
    subsetField(outline),
  ];
  const settings = () => [missingField(), field("date_order", "Order of dates", select(DATE_ORDERS))];
  const chooser = fileChooser(formsFile({ label: "File of visits", multiple: false, settings, columns }));
  return workspace({
    title: "Visits",
    inputs: [
      chooser.element,
      fold("Follow-up", [
        field("window_days", "Follow-up window (days)", lineBox({ placeholder: "120-240" })),
        field("overdue_days", "Overdue after (days)", numberBox({ min: 1, placeholder: 60 })),
        field("as_of", "As of", h("input", { type: "date" }), "By default, the day of the file's last form."),
      ]),
    ],
    action: "Follow the patients",
    waiting: "Response and remission, and who needs attention.",
    layout: "stacked",
    example: async () => chooser.set([await exampleFile("visits.csv")]),
    call: (form) => ({ path: "/v1/phq9/outcomes", form }),
    async run(asked, { display, signal }) {
      const call = await withCopies(asked);
      const reply = await json(call, { signal });
      const callFor = (format) => ({ ...call, form: { ...call.form, format } });
      const problem = h("div");
      async function read() {
        const html = await text(callFor("html"));
        openDocument("Outcomes report", report(html), savedName(call, "outcomes.html"), html);
      }
      display(
        downloads({ xlsx: "Excel", docx: "Word" }, callFor, "outcomes", actionButton(".small", "Open the report", read, problem)),
        problem,
        rates(reply),
        smallPrint(reply),
        reply.left_out.length > 0 && h("p.hint", "Some rows were left out. The report lists them."),
        patients().set(reply.patients),
      );
    },
  });
}
