import { exampleFile, json } from "../../api.js";
import { h } from "../../dom.js";
import { fileChooser, withCopies } from "../../files.js";
import { count, number } from "../../format.js";
import { field, numberBox, picker } from "../../inputs.js";
import { smallPrint } from "../../outputs.js";
import { table } from "../../tables.js";
import { workspace } from "../../workspace.js";
import { METHODS } from "./summaries.js";

function scores({ methods }) {
  const names = Object.keys(Object.values(methods)[0].scores);
  const row = ([method, { mean_words, scores: own, lead }]) => [
    METHODS[method],
    number(mean_words),
    ...names.map((name) => [number(100 * own[name].f, 1), h("span.hint", `lead: ${number(100 * lead[name].f, 1)}`)]),
  ];
  return table(["Method", "Mean words", ...names], Object.entries(methods).map(row), "Scores");
}

export function comparing() {
  const hint = "A table with the columns “text” and “summary”, or IndoSum or Liputan6 JSON";
  const chooser = fileChooser({ label: "File of references", hint, multiple: false, inspect: "/v1/summarizer/inspect", reading: [], columns: () => null });
  return workspace({
    title: "Texts with reference summaries",
    inputs: [
      chooser.element,
      h(".fields", picker("methods", "Methods", Object.entries(METHODS), "All that are ready"), field("limit", "Most articles", numberBox({ min: 1, placeholder: "All" }))),
    ],
    action: "Compare",
    waiting: "How near each method comes to your own summaries.",
    layout: "stacked",
    example: async () => chooser.set([await exampleFile("summaries.csv")]),
    call: (form) => ({ path: "/v1/summarizer/evaluate", form }),
    async run(call, { display, signal }) {
      const reply = await json(await withCopies(call), { signal });
      const method = `ROUGE F-scores out of 100, over ${count(reply.articles, "article")}. The lead is each article's first words, as many as its summary has.`;
      display(scores(reply), h("p.hint", method), smallPrint(reply));
    },
  });
}
