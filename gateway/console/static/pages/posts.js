import { exampleFile, json } from "../api.js";
import { h } from "../dom.js";
import { chance } from "../format.js";
import { field, textBox } from "../inputs.js";
import { badge, helpPrompt, highlighted, notice, stat, versionOf, warnings } from "../outputs.js";
import { workspace } from "../workspace.js";

const LABELS = {
  signs: ["Signs of depression", "bad"],
  no_signs: ["No signs found", "good"],
  uncertain: ["Uncertain: a person must read it", "warn"],
};
const PRIORITIES = { urgent: ["Urgent", "bad"], review: ["To review", "warn"], none: ["No priority", "good"] };
const DANGERS = {
  own: "The writer may be in danger",
  someone_else: "Someone else may be in danger",
  incitement: "This may urge someone to harm themselves",
};
const REASONS = { no_words: "It has no words.", not_english: "It is not in English." };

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

function evidence(text, explanation, unread) {
  const spans = explanation.map(({ start, end, weight, self_harm_language }) => {
    const raises = weight > 0 || self_harm_language;
    return { start, end, "data-tone": raises ? "bad" : "good", title: raises ? "Raises the score" : "Lowers the score" };
  });
  for (const span of unread) spans.push({ ...span, "data-tone": "warn", title: "Not English, so not read" });
  return [
    h("h3", "The sentences behind the score"),
    h("p.passage", highlighted(text, spans)),
    h("p.legend", h("mark", { "data-tone": "bad" }, "Raises it"), h("mark", { "data-tone": "good" }, "Lowers it")),
    unread.length > 0 && notice("warn", "Part of this text is not English, so a person must read it."),
  ];
}

function build() {
  const post = textBox({ rows: 12, placeholder: "Paste a post in English." });
  return workspace({
    title: "Post",
    inputs: field("Text", post, "It is not stored or logged."),
    action: "Classify",
    waiting: "The score appears here, with the sentences that drove it.",
    example: async () => (post.value = (await (await exampleFile("post.txt")).text()).trim()),
    call: () => ({ path: "/v1/depression-text/classify", json: { texts: [post.value], explain: true } }),
    async run(call, display, signal) {
      const reply = await json(call, { signal });
      const [{ label, probability, priority, crisis, unread, reason, explanation }] = reply.results;
      display(
        crisis.kind && helpPrompt(DANGERS[crisis.kind]),
        h(".headline", crisis.probability !== null && stat("Probability of a crisis", chance(crisis.probability)), badge(...PRIORITIES[priority])),
        label === "unsupported"
          ? notice("warn", `This text was not scored, so a person must read it. ${REASONS[reason] ?? ""}`)
          : [
              h(".headline", stat("Probability of signs", chance(probability)), badge(...LABELS[label])),
              gauge(probability, reply.uncertain_band),
            ],
        explanation && evidence(call.json.texts[0], explanation, unread),
        warnings(reply),
        h("p.hint", reply.disclaimer),
        versionOf(reply),
      );
    },
  });
}

export default {
  name: "Posts",
  icon: "M4 6a2 2 0 0 1 2-2h12a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2H9l-5 4zM8 9h8M8 12.5h5",
  title: "Signs of depression in text",
  lead: "See which posts a person should read first, and why.",
  build,
};
