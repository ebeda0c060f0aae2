// The fields that say how a file of forms is read, which three views share.

import { button, h, show } from "../../dom.js";
import { columnField, columnPairs } from "../../files.js";
import { number } from "../../format.js";
import { field, fold, group, labelled, lineBox, picker, select } from "../../inputs.js";
import { ANSWERS, QUESTIONS } from "./instrument.js";

const RELATIONS = { "=": "is", "!=": "is not", ">=": "is at least", "<=": "is at most", ">": "is over", "<": "is under" };

function itemFields(outline) {
  const guess = outline.items ?? [];
  const lists = QUESTIONS.map((_, at) => Object.assign(select([["", "None"], ...columnPairs(outline)]), { value: guess[at] ?? "" }));
  const chosen = () => lists.map(({ value }) => value).filter(Boolean);
  const read = () => (String(chosen()) === String(guess) ? [] : chosen());
  const items = group("items", "Item columns", h(".fields", lists.map((list, at) => labelled(`Question ${at + 1}`, list))), read);
  items.classList.add("wide", "first");
  const none = "Detect it";
  return fold(
    guess.length ? `The questions' columns: ${guess[0]} to ${guess.at(-1)}` : "The questions' columns",
    [
      items,
      columnField(outline, "question_column", "Column that names the question", { none, hint: "If each answer has a row of its own." }),
      columnField(outline, "answer_column", "Column of its answer", { none }),
    ],
    guess.length === 0 && outline.columns.length > 0,
  );
}

function meaningsField(unknown) {
  const lists = unknown.map(() => select([["", "Leave it unread"], ...Object.entries(ANSWERS), ["null", "No answer"]]));
  const read = () => unknown.flatMap(({ value }, at) => (lists[at].value ? `${value}=${lists[at].value}` : []));
  const content = h(".fields", unknown.map(({ value, count }, at) => labelled(`“${value}” (${number(count)})`, lists[at])));
  return group("answer_map", "What other answers mean", content, read);
}

/** For a file chooser. `columns(outline)` and `settings()` give a view's own fields. */
export function formsFile({ columns, settings, ...rest }) {
  const meanings = h(".wide");
  let listed = "[]";
  return {
    hint: "CSV, Excel, SPSS, SAS transport or FHIR",
    inspect: "/v1/phq9/inspect",
    reading: ["sheet", "encoding", "items"],
    settings: () => [field("coding", "Answer coding", select({ "": "Detect it", "0-3": "0 to 3", "1-4": "1 to 4" })), settings?.()],
    columns: (outline) => [columns(outline), itemFields(outline), meanings],
    follow({ unknown_answers: unknown = [] }) {
      if (JSON.stringify(unknown) !== listed) show(meanings, unknown.length > 0 && meaningsField(unknown));
      listed = JSON.stringify(unknown);
    },
    ...rest,
  };
}

export const missingField = () => field("missing", "Incomplete forms", select({ "": "Leave them out", prorate: "Prorate one or two items" }));

export const groupsField = (outline, otherwise) => picker("group_by", "Compare by", columnPairs(outline), otherwise);

/** Conditions made of a column, a relation and a value, with the column's own values to hand. */
export function subsetField(outline) {
  const rows = h(".stack");
  function add() {
    const column = select(columnPairs(outline), { "aria-label": "Column", onchange: describe });
    const [value, levels] = [lineBox({ "aria-label": "Value", required: true }), h("span.hint.wide")];
    const remove = button(".small", "Remove", () => (row.remove(), adding.focus(), rows.dispatchEvent(new Event("input", { bubbles: true }))));
    const row = h(".condition", column, select(RELATIONS, { "aria-label": "Relation" }), value, remove, levels);
    function describe() {
      const { kind, levels: found } = outline.columns.find(({ name }) => name === column.value);
      const values = found?.map((level) => `${level.value} (${number(level.count)})`).join(", ");
      show(levels, values ? `Its values: ${values}. Put commas between several.` : `It holds many values, of the kind: ${kind}.`);
    }
    describe();
    rows.append(row);
    column.focus();
  }
  const adding = button(".small", "Add a condition", add);
  const read = () => [...rows.children].map((row) => [...row.querySelectorAll("select, input")].map(({ value }) => value).join(""));
  const element = group("subset", "Only rows where", [rows, h(".actions", adding)], read);
  element.classList.add("wide");
  return outline.columns.length > 0 && element;
}
