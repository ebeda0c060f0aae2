import { events, exampleFile } from "../api.js";
import { h, show } from "../dom.js";
import { number, words } from "../format.js";
import { field, numberIn, radios, select, textBox } from "../inputs.js";
import { highlighted, notice, versionOf, warnings } from "../outputs.js";
import { workspace } from "../workspace.js";

const METHODS = { extractive: "Extractive", hybrid: "Hybrid", abstractive: "Abstractive" };
const LANGUAGES = { "": "Detect it", en: "English", id: "Indonesian" };

const countWords = (text) => number(text.match(/\S+/g)?.length ?? 0);

/** The summary above its article. Pointing at a sentence shows where it came from. */
function tracedSummary(text) {
  const summary = h("p.summary", { "aria-live": "polite" });
  const article = h("p.passage", { tabindex: 0, role: "region", "aria-label": "Article" }, text);
  const spans = new Map();

  function trace(sources) {
    const marks = [...article.children].filter((mark) => {
      const { start, end } = spans.get(mark.dataset.span);
      return mark.classList.toggle("chosen", sources.some((source) => source.start < end && start < source.end));
    });
    if (marks.length) article.scrollTop = marks[0].offsetTop - 40;
  }

  function add({ text: sentence, sources }) {
    const onfocus = () => trace(sources);
    summary.append(h("span", { tabindex: 0, onfocus, onmouseenter: onfocus }, sentence), " ");
    for (const { start, end } of sources) {
      spans.set(`${start}-${end}`, { start, end, "data-span": `${start}-${end}`, "data-tone": "info" });
    }
    show(article, highlighted(text, [...spans.values()]));
  }

  return { summary, article, add };
}

function build() {
  const article = textBox({ rows: 14, placeholder: "Paste an article in English or Indonesian." });
  const method = radios("method", METHODS, "extractive");
  const language = select(LANGUAGES);
  const maxWords = h("input", { type: "number", min: 1, placeholder: "Automatic" });
  return workspace({
    title: "Article",
    inputs: [
      field("Text", article),
      h(
        "fieldset",
        h("legend.label", "Method"),
        method,
        h("p.hint", "Extractive copies sentences, hybrid rewrites those, and abstractive writes its own."),
      ),
      h(".row", field("Most words", maxWords), field("Language", language)),
    ],
    action: "Summarise",
    waiting: "The summary streams in here, and its source sentences light up.",
    example: async () => (article.value = (await (await exampleFile("article.txt")).text()).trim()),
    call: () => ({
      path: "/v1/summarizer/summarize",
      json: {
        method: method.querySelector(":checked").value,
        max_words: numberIn(maxWords),
        language: language.value || undefined,
        stream: true,
        text: article.value,
      },
    }),
    async run(call, display, signal) {
      const traced = tracedSummary(call.json.text);
      const [notes, foot] = [h(".stack", h("p.hint", "Writing…")), h("div")];
      display(traced.summary, notes, h("h3", "Where it came from"), traced.article, foot);
      for await (const [name, data] of events(call, "done", { signal })) {
        if (name === "sentence") traced.add(data);
        if (name !== "done") continue;
        show(
          notes,
          h("p.hint", `${words(data.method)}, ${LANGUAGES[data.language]}: ${countWords(data.summary)} words from ${countWords(call.json.text)}`),
          data.sentences.some(({ generated }) => generated) && notice("info", "A model wrote this. Check it against its sources."),
          warnings(data),
        );
        show(foot, versionOf(data));
      }
    },
  });
}

export default {
  name: "Summarizer",
  icon: "M4 5h16M4 9.5h16M4 14h11M4 18.5h6",
  title: "Summarizer",
  lead: "Shorten an article, and trace every sentence back to its source.",
  build,
};
