import { events, exampleText } from "../../api.js";
import { batchWorkspace } from "../../batches.js";
import { h, show } from "../../dom.js";
import { columnField } from "../../files.js";
import { number, words } from "../../format.js";
import { field, fold, group, lineBox, numberBox, radios, select, textBox } from "../../inputs.js";
import { badge, copyButton, notice, shortened, smallPrint } from "../../outputs.js";
import { workspace } from "../../workspace.js";
import { traced } from "./tracing.js";

export const METHODS = { extractive: "Extractive", hybrid: "Hybrid", abstractive: "Abstractive" };
const LANGUAGES = { "": "Detect it", en: "English", id: "Indonesian" };
const ORIGINS = {
  copied: ["Copied"],
  written: ["Written by a model", "info"],
  replaced: ["Copied, in place of a written one that failed its check", "warn"],
};

const countWords = (text) => text.match(/\S+/g)?.length ?? 0;
const originOf = ({ origin }) => badge(...ORIGINS[origin]);
export const languageField = () => field("language", "Language", select(LANGUAGES));

function options() {
  const method = radios(METHODS, "extractive");
  const hint = "Extractive copies sentences, hybrid rewrites those, and abstractive writes its own.";
  return [
    h(
      ".fields",
      group("method", "Method", method, () => method.querySelector(":checked").value, hint),
      field("focus", "Focus", lineBox({ maxlength: 1000 }), "A name, a subject or a question, if you want one."),
    ),
    fold("Length and language", [
      field("max_words", "Most words", numberBox({ min: 1, placeholder: "Automatic" })),
      field("max_sentences", "Most sentences", numberBox({ min: 1, placeholder: "Automatic" })),
      languageField(),
    ]),
  ];
}

function about(reply, text, list) {
  const facts = `${words(reply.method)}, ${LANGUAGES[reply.language]}: ${number(countWords(reply.summary))} words from ${number(countWords(text))}`;
  return [
    h(".headline", h("p.hint", facts), copyButton("Copy the summary", list, () => reply.summary)),
    reply.sentences.some(({ origin }) => origin === "written") && notice("info", "A model wrote some of this. Check it against its sources."),
  ];
}

export function pasted() {
  const box = textBox({ rows: 14, placeholder: "Paste an article or a transcript, in English or Indonesian." });
  return workspace({
    title: "Article",
    inputs: [field("text", "Text", box), options()],
    action: "Summarise",
    waiting: "The summary streams in here, and its source sentences light up.",
    example: async () => (box.value = await exampleText("article.txt")),
    call: (values) => ({ path: "/v1/summarizer/summarize", json: { stream: true, ...values } }),
    async run(call, { display, signal }) {
      const summary = traced(call.json.text, originOf);
      const notes = h(".stack", h("p.hint", "Writing…"));
      display(summary.list, notes, summary.source);
      try {
        for await (const [name, data] of events(call, { signal })) {
          if (name === "sentence") summary.add(data);
          if (name === "done") show(notes, about(data, call.json.text, summary.list), smallPrint(data));
        }
      } catch (error) {
        if (summary.list.hasChildNodes()) show(notes, notice("bad", "Incomplete: the summary stops here."));
        else display();
        throw error;
      }
    },
  });
}

function opened({ result }) {
  if (!result) return null;
  const summary = traced(result.text, originOf);
  summary.add(...result.sentences);
  return [result.title && h("p", h("strong", result.title)), summary.list, about(result, result.text, summary.list), summary.source];
}

export const documents = () =>
  batchWorkspace({
    service: "summarizer",
    title: "Documents",
    noun: "text",
    action: "Summarise",
    waiting: "A summary of each document, or of each row of a table.",
    sample: "article.txt",
    hasDocuments: true,
    files: {
      label: "Documents",
      hint: "PDF, Word, web pages, Markdown, text or captions, a table with a text in each row, or a zip",
      isTable: ({ name }) => !/\.(pdf|docx|x?html?|mht(ml)?|md|markdown|txt|text|vtt|srt|zip)$/i.test(name),
      columns: (outline) =>
        outline.columns.length > 0 && [columnField(outline, "text_column", "Text column"), columnField(outline, "id_column", "Name each row by", { none: "Its number" })],
    },
    inputs: options(),
    view: {
      heading: "Text",
      asks: { return_text: true },
      columns: [
        { name: "Summary", value: ({ result }) => result?.summary, cell: ({ result, error }) => (result ? shortened(result.summary, 240) : [badge("Not read", "bad"), " ", error.detail]) },
        { name: "Words", value: ({ result }) => result && countWords(result.summary) },
        { name: "Warnings", value: ({ result }) => result?.warnings.length },
      ],
      groups: [{ name: "With warnings", tone: "warn", has: ({ result }) => result?.warnings.length }],
      rank: ({ result }) => (result ? -Boolean(result.warnings.length) : -2),
      detail: opened,
    },
  });
