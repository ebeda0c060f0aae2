import { batchWorkspace } from "../../batches.js";
import { h } from "../../dom.js";
import { columnField } from "../../files.js";
import { NONE } from "../../format.js";
import { badge, stat } from "../../outputs.js";
import { bandOf, CAVEAT, score } from "./instrument.js";
import { formsFile } from "./reading.js";

const ITEM_9 = { true: ["Above 0", "bad"], false: ["Not at all"], null: ["Unknown", "warn"] };

/** A form that could not be scored still says what it can about item 9. */
const selfHarm = ({ result, error }) => (result ?? error).self_harm ?? null;
const item9 = (line) => badge(...ITEM_9[selfHarm(line)]);

export const scores = () =>
  batchWorkspace({
    service: "phq9",
    title: "Forms",
    noun: "form",
    action: "Score",
    waiting: "Each form's total, with those who need attention first.",
    sample: "survey.csv",
    files: formsFile({
      label: "Files of forms",
      columns: (outline) => columnField(outline, "id_column", "Name each form by", { guess: outline.suggested.patient?.[0], none: "Its row" }),
    }),
    view: {
      heading: "Form",
      columns: [
        { name: "Total", value: ({ result }) => result?.total, cell: ({ result }) => [result?.total ?? NONE, result?.prorated && h("span.hint", "prorated")] },
        { name: "Band", value: ({ result }) => result?.severity, cell: ({ result }) => (result ? bandOf(result.severity) : badge("Not read", "bad")) },
        { name: "Self-harm (item 9)", value: (line) => ITEM_9[selfHarm(line)][0], cell: item9 },
      ],
      groups: [
        { name: "Self-harm", tone: "bad", has: selfHarm },
        { name: "Item 9 unknown", tone: "warn", has: (line) => selfHarm(line) === null },
        { name: "Screen positive", tone: "warn", has: ({ result }) => result?.screen_positive },
        { name: "Prorated", tone: "info", has: ({ result }) => result?.prorated },
      ],
      // Self-harm, then what could not be scored, then by total.
      rank: (line) => -100 * Boolean(selfHarm(line)) - (line.result?.total ?? 50),
      detail: (line) => [h(".headline", line.result && stat("Total", line.result.total), h("span", "Item 9: ", item9(line))), line.result && score(line.result)],
      caveat: CAVEAT,
    },
  });
