import { exampleFile, json, Problem, send } from "../api.js";
import { h, show } from "../dom.js";
import { chance, words } from "../format.js";
import { field, fileDrop, linesIn, radios, select } from "../inputs.js";
import { badge, bar, helpPrompt, notice, report, stat, versionOf } from "../outputs.js";
import { tabs, workspace } from "../workspace.js";

const QUESTIONS = [
  "Little interest or pleasure in doing things",
  "Feeling down, depressed, or hopeless",
  "Trouble falling or staying asleep, or sleeping too much",
  "Feeling tired or having little energy",
  "Poor appetite or overeating",
  "Feeling bad about yourself, or that you are a failure or have let yourself or your family down",
  "Trouble concentrating on things, such as reading the newspaper or watching television",
  "Moving or speaking so slowly that other people could have noticed, or the opposite: being so fidgety or restless that you have been moving around a lot more than usual",
  "Thoughts that you would be better off dead, or of hurting yourself in some way",
];
const ANSWERS = { 0: "Not at all", 1: "Several days", 2: "More than half the days", 3: "Nearly every day" };
const BANDS = {
  minimal: { range: "0–4", tone: "good" },
  mild: { range: "5–9", tone: "info" },
  moderate: { range: "10–14", tone: "warn" },
  moderately_severe: { range: "15–19", tone: "bad" },
  severe: { range: "20–27", tone: "bad" },
};
const MOST_PRORATED = 2;
const SEEK_HELP = "Please get help with thoughts of death or self-harm";

function questionnaire() {
  const prompt = h("div");
  const answerOf = (item) => item.querySelector(":checked");
  const answers = () => items.map((item) => (answerOf(item) ? Number(answerOf(item).value) : null));
  const fill = (values) => {
    items.forEach((item, at) => item.querySelectorAll("input").forEach((input, value) => (input.checked = value === values[at])));
    items[8].dispatchEvent(new Event("input", { bubbles: true }));
  };
  const items = QUESTIONS.map((question, at) => {
    const clear = () => fill(answers().with(at, null));
    return h(
      "fieldset.question",
      h("legend", h("span.number", at + 1), question),
      radios(`item-${at + 1}`, ANSWERS),
      h("button.link.clear", { type: "button", onclick: clear, "aria-label": `Clear answer ${at + 1}` }, "Clear"),
    );
  });
  // At once, and whether or not the server can be reached.
  items[8].addEventListener("input", () => show(prompt, answers()[8] > 0 && helpPrompt(SEEK_HELP)));

  return workspace({
    title: "Questionnaire",
    inputs: [h("p", "Over the last two weeks, how often have you been bothered by any of these problems?"), items, prompt],
    action: "Score",
    waiting: "Answer the questions to see the total. With three or more unanswered, you get an estimate.",
    layout: "wide-form",
    example: async () => fill(JSON.parse(await (await exampleFile("answers.json")).text()).answers),
    call() {
      const missing = answers().filter((answer) => answer === null).length;
      const canEstimate = missing > MOST_PRORATED && missing < QUESTIONS.length;
      return { path: `/v1/phq9/${canEstimate ? "estimate" : "score"}`, json: { answers: answers() } };
    },
    async run(call, display, signal) {
      const help = call.json.answers[8] > 0 && helpPrompt(SEEK_HELP);
      if (call.json.answers.every((answer) => answer === null)) throw new Problem({ detail: "No question is answered yet." });
      const reply = await json(call, { signal }).catch((error) => {
        throw Object.assign(error, { shownFirst: help });
      });
      display(
        help,
        reply.probabilities ? estimate(reply) : score(reply),
        reply.self_harm === null && notice("warn", "Question 9, on self-harm, is unanswered. That is not a no: ask it."),
        h("p.hint", "The PHQ-9 is a screen. Only a clinician can make a diagnosis."),
        versionOf(reply),
      );
    },
  });
}

function score({ total, severity, screen_positive, prorated, missing_items }) {
  const step = ([name, { range, tone }]) =>
    h("li", { "data-tone": tone, "aria-current": String(name === severity) }, h("span", words(name)), h("span", range));
  return [
    h(".headline", stat("Total", [total, h("small", " of 27")]), badge(words(severity), BANDS[severity].tone)),
    h("ol.scale", Object.entries(BANDS).map(step)),
    h("p", screen_positive ? "A total of 10 or more is a reason to talk to a clinician." : "The total is under the usual cut-off of 10."),
    prorated && notice("warn", `Prorated from the other answers. Unanswered: ${missing_items.join(" and ")}.`),
  ];
}

function estimate({ severity, probabilities, probability_10_or_more, missing_items }) {
  const row = ([name, { tone }]) => [h("span", words(name)), bar(probabilities[name], tone), h("span", chance(probabilities[name]))];
  return [
    h(".stats", stat("Likeliest band", words(severity)), stat("Chance of 10 or more", chance(probability_10_or_more))),
    h(".bars", Object.entries(BANDS).map(row)),
    notice("warn", `This is a model's estimate, not a score. Unanswered: ${missing_items.join(", ")}.`),
  ];
}

function survey() {
  const drop = fileDrop("Survey file", "CSV, Excel, SPSS or SAS transport, one person a row");
  const coding = select({ "": "Detect it", "0-3": "0 to 3", "1-4": "1 to 4" });
  const missing = select({ complete: "Leave them out", prorate: "Prorate one or two" });
  const [weight, strata, cluster] = [h("input"), h("input"), h("input")];
  const [items, groups, subset] = [0, 1, 2].map(() => h("textarea", { rows: 2 }));
  const more = h(
    "details",
    h("summary", "Columns and survey design"),
    h(
      ".stack",
      field("Item columns", items, "Nine names, one a line, if the headers don't say."),
      field("Compare by", groups, "One column a line. Demographics by default."),
      field("Subset", subset, "One condition a line, such as age>=20."),
      h(".row", field("Weight", weight), field("Strata", strata), field("Cluster", cluster)),
    ),
  );
  return workspace({
    title: "Survey",
    inputs: [drop.element, h(".row", field("Answer coding", coding), field("Incomplete forms", missing)), more],
    action: "Analyse",
    waiting: "Prevalence, bands, group comparisons and regression, as a report that you can save.",
    layout: "wide-result",
    example: async () => (drop.file = await exampleFile("survey.csv")),
    call: () => ({
      path: "/v1/phq9/cohort",
      form: {
        file: drop.file,
        format: "html",
        coding: coding.value,
        missing: missing.value,
        items: linesIn(items),
        group_by: linesIn(groups),
        subset: linesIn(subset),
        weight: weight.value,
        strata: strata.value,
        cluster: cluster.value,
      },
    }),
    async run(call, display, signal) {
      const response = await send(call, { signal }).catch((error) => {
        more.open ||= /items/.test(error.document?.code);
        throw error;
      });
      display(report(await response.text(), "phq9-report.html"));
    },
  });
}

export default {
  name: "PHQ-9",
  icon: "M9 4H6a1 1 0 0 0-1 1v15a1 1 0 0 0 1 1h12a1 1 0 0 0 1-1V5a1 1 0 0 0-1-1h-3M9 3h6v3H9zM9 14l2 2 4-4",
  title: "PHQ-9",
  lead: "Score one person's questionnaire, or analyse a whole survey.",
  build: () => tabs({ "One person": questionnaire, "Survey file": survey }),
};
