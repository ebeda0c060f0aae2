import { exampleText, json } from "../api.js";
import { batchWorkspace } from "../batches.js";
import { h } from "../dom.js";
import { columnField } from "../files.js";
import { chance } from "../format.js";
import { field, textBox } from "../inputs.js";
import { badge, excerpt, helpPrompt, highlighted, notice, passage, shortened, smallPrint, stat } from "../outputs.js";
import { workspace } from "../workspace.js";

const LABELS = {
  signs: ["Signs of depression", "bad"],
  no_signs: ["No signs found", "good"],
  uncertain: ["Uncertain", "warn"],
  unsupported: ["Not scored", "warn"],
};
const PRIORITIES = { urgent: ["Urgent", "bad"], review: ["To review", "warn"], none: ["No priority"] };
const DANGERS = {
  own: "The writer may be in danger",
  someone_else: "Someone else may be in danger",
  incitement: "This may urge someone to harm themselves",
};
const REASONS = { no_words: "It has no words.", not_english: "It is not in English." };
const MARKS = { alarm: ["Alarming", "bad"], raises: ["Raises the score", "info"], lowers: ["Lowers it", "good"], unread: ["Not English, so not read", "warn"] };
const CAVEAT = "This aids a person who reviews posts. It is not a diagnosis, and “No priority” clears nobody.";

function gauge(probability, [low, high]) {
  const zone = (label, width, tone) => h("span", { "data-tone": tone, style: { width: `${100 * width}%` } }, label);
  return h(
    ".gauge",
    { "aria-hidden": "true" },
    zone("No signs", low, "good"),
    zone("Uncertain", high - low, "warn"),
    zone("Signs", 1 - high, "bad"),
    h("i", { style: { left: `${100 * probability}%` } }),
  );
}

/** An alarm's mark takes the place of any other on its sentence. */
function evidence(text, { crisis, explanation, unread }) {
  const isCalm = ({ start, end }) => !crisis.spans.some((alarm) => alarm.start < end && start < alarm.end);
  const found = [
    ...crisis.spans.map((span) => [span, "alarm"]),
    ...(explanation ?? []).filter(isCalm).map((span) => [span, span.weight > 0 ? "raises" : "lowers"]),
    ...unread.filter(isCalm).map((span) => [span, "unread"]),
  ];
  const spans = found.map(([{ start, end }, kind]) => ({ start, end, title: MARKS[kind][0], "data-tone": MARKS[kind][1] }));
  const legend = [...new Set(found.map(([, kind]) => MARKS[kind]))].map(([name, tone]) => h("mark", { "data-tone": tone }, name));
  return [passage("Post", highlighted(text, spans)), legend.length > 0 && h("p.legend", legend)];
}

function post(text, result, band) {
  const { label, probability, priority, crisis, unread, reason } = result;
  return [
    crisis.kind && helpPrompt(DANGERS[crisis.kind]),
    h(".headline", stat("Probability of a crisis", chance(crisis.probability)), badge(...PRIORITIES[priority])),
    label === "unsupported"
      ? notice("warn", `This text was not scored, so a person must read it. ${REASONS[reason] ?? ""}`)
      : [h(".headline", stat("Probability of signs", chance(probability)), badge(...LABELS[label])), band && gauge(probability, band)],
    evidence(text, result),
    unread.length > 0 && label !== "unsupported" && notice("warn", "Part of this text is not English, so a person must read it."),
  ];
}

function one() {
  const box = textBox({ rows: 12, placeholder: "Paste a post in English." });
  return workspace({
    title: "Post",
    inputs: field("texts", "Text", box, "It is not stored or logged."),
    action: "Classify",
    waiting: "Its priority appears here, with the sentences behind it.",
    example: async () => (box.value = await exampleText("post.txt")),
    call: () => ({ path: "/v1/depression-text/classify", json: { texts: [box.value], explain: true } }),
    async run(call, { display, signal }) {
      const reply = await json(call, { signal });
      display(post(call.json.texts[0], reply.results[0], reply.uncertain_band), h("p.hint", CAVEAT), smallPrint(reply));
    },
  });
}

const textOf = ({ kept }) => kept?.text_read ?? "";

/** The alarming sentence, wherever in the post it is, or else the post's start. */
function gist(line) {
  const [worst] = line.result?.crisis.spans ?? [];
  if (worst) return h("mark", { "data-tone": "bad" }, shortened(excerpt(textOf(line), worst), 300));
  return shortened(line.error?.detail ?? textOf(line));
}

/** Urgent posts, those that nobody has read, and then the rest. */
function rank({ result }) {
  if (!result) return 1;
  const likelihood = Math.max(result.crisis.probability ?? 0, result.crisis.kind ? 0 : (result.probability ?? 1) / 100);
  return { urgent: 0, review: 3, none: 5 }[result.priority] - likelihood;
}

const queue = () =>
  batchWorkspace({
    service: "depression-text",
    title: "Posts",
    noun: "post",
    action: "Make the queue",
    waiting: "The posts in the order to read them, with each alarming sentence marked.",
    sample: "posts.csv",
    files: {
      label: "Files of posts",
      hint: "CSV, Excel or JSON Lines, one post a row, or a zip of them",
      columns: (outline) => [columnField(outline, "text_column", "Text column"), columnField(outline, "id_column", "Name each row by", { none: "Its number" })],
    },
    pins: ({ result }) => ({ crisis_model_version: result.crisis.model_version }),
    view: {
      heading: "Post",
      asks: { return_text: true },
      hidden: ["text_read"],
      columns: [
        { name: "Priority", value: ({ result }) => result && PRIORITIES[result.priority][0], cell: ({ result }) => badge(...(PRIORITIES[result?.priority] ?? ["Not read", "bad"])) },
        { name: "Text", cell: gist },
        { name: "Crisis", value: ({ result }) => result?.crisis.probability, cell: ({ result }) => chance(result?.crisis.probability) },
        { name: "Signs", value: ({ result }) => result?.probability, cell: ({ result }) => chance(result?.probability) },
      ],
      groups: Object.entries(PRIORITIES).map(([priority, [name, tone]]) => ({ name, tone, has: ({ result }) => result?.priority === priority })),
      rank,
      detail: (line) => line.result && post(textOf(line), line.result),
      caveat: CAVEAT,
    },
  });

export default {
  name: "Posts",
  service: "depression-text",
  scope: "depression-text",
  icon: "M4 6a2 2 0 0 1 2-2h12a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2H9l-5 4zM8 9h8M8 12.5h5",
  title: "Signs of depression in text",
  lead: "See which posts a person should read first, and why.",
  views: { post: ["One post", one], queue: ["Queue from files", queue] },
};
