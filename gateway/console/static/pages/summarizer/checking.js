import { exampleText, json } from "../../api.js";
import { h } from "../../dom.js";
import { count, number, words } from "../../format.js";
import { field, textBox } from "../../inputs.js";
import { badge, smallPrint, stat } from "../../outputs.js";
import { workspace } from "../../workspace.js";
import { languageField } from "./summaries.js";
import { traced } from "./tracing.js";

const REASONS = {
  copied: "Copied from the text",
  entailed: "Follows from the text",
  abridged: "Shortened from the text",
  not_entailed: "Does not follow from the text",
  uncertain: "Could not be confirmed",
  wrong_number: "A number is not the text's",
  wrong_name: "A name is not the text's",
  wrong_person: "Seems to be about the wrong person",
  reworded: "Reworded, and not checked for meaning",
};
const DOUBTS = ["uncertain", "reworded"];
const INVENTION = "The council has promised 900 new boats.";

function verdictOf({ supported, reason }) {
  const [verdict, tone] = supported ? ["Supported", "good"] : DOUBTS.includes(reason) ? ["Not sure", "warn"] : ["Not supported", "bad"];
  return badge(`${verdict}: ${(REASONS[reason] ?? words(reason)).toLowerCase()}`, tone);
}

export function checking() {
  const [text, summary] = [textBox({ rows: 10 }), textBox({ rows: 5 })];
  return workspace({
    title: "Text and summary",
    inputs: [field("text", "Text", text), field("summary", "Summary", summary, "By a person, or by any model."), languageField()],
    action: "Check",
    waiting: "Whether the text supports each sentence of the summary.",
    async example() {
      text.value = await exampleText("article.txt");
      summary.value = `${text.value.match(/^.{40,}?\.(?=\s)/m)[0]} ${INVENTION}`;
    },
    call: (values) => ({ path: "/v1/summarizer/check", json: values }),
    async run(call, { display, signal }) {
      const reply = await json(call, { signal });
      const checked = traced(call.json.text, verdictOf);
      const doubted = reply.sentences.filter(({ supported }) => !supported).length;
      checked.add(...reply.sentences);
      display(
        stat("Not shown to be true", [number(doubted), h("small", ` of ${count(reply.sentences.length, "sentence")}`)], "They need not be false."),
        checked.list,
        smallPrint(reply),
        checked.source,
      );
    },
  });
}
