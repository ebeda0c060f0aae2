import { exampleText, json, Problem } from "../../api.js";
import { button, h, show } from "../../dom.js";
import { chance, moment, words } from "../../format.js";
import { field, fold, labelled, lineBox, numberBox, radios, select } from "../../inputs.js";
import { bar, notice, smallPrint, stat, terms } from "../../outputs.js";
import { table } from "../../tables.js";
import { workspace } from "../../workspace.js";
import { ANSWERS, bandOf, BANDS, CAVEAT, OPENING, promptFor, QUESTIONS, score } from "./instrument.js";

const MOST_PRORATED = 2;
const DIFFICULTIES = [["", "Not asked"], [0, "Not difficult at all"], [1, "Somewhat difficult"], [2, "Very difficult"], [3, "Extremely difficult"]];

function estimate({ probabilities, lowest_total, highest_total, missing_items }) {
  const row = ([name, { tone }]) => [h("span", words(name)), bar(probabilities[name], tone), h("span", chance(probabilities[name]))];
  return [
    h(".bars", Object.entries(BANDS).map(row)),
    notice("warn", `This is a model's estimate, not a score. With questions ${missing_items.join(", ")} answered, the total would be ${lowest_total} to ${highest_total}.`),
  ];
}

function headline(reply) {
  if (!reply.probabilities) return h(".headline", stat("Total", [reply.total, h("small", " of 27")]), bandOf(reply.severity));
  return h(".stats", stat("Likeliest band", words(reply.severity)), stat("Chance of 10 or more", chance(reply.probability_10_or_more)));
}

function onPaper(name, answers, { difficulty }) {
  const rows = QUESTIONS.map((question, at) => [`${at + 1}. ${question}`, answers[at] === null ? "Unanswered" : `${ANSWERS[answers[at]]} (${answers[at]})`]);
  if (difficulty) rows.push(["Difficulty", words(difficulty)]);
  return h(".stack.on-paper", terms([["Patient", name || "–"], ["Scored", moment(Date.now())]]), table(["Question", "Answer"], rows));
}

export function person() {
  const [prompt, name] = [h(".prompt"), lineBox({ class: "content" })];
  const answers = () => items.map((item) => (item.querySelector(":checked") ? Number(item.querySelector(":checked").value) : null));
  const fill = (values) => {
    items.forEach((item, at) => item.querySelectorAll("input").forEach((input, value) => (input.checked = value === values[at])));
    questions.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const items = QUESTIONS.map((question, at) => {
    const clear = () => fill(answers().with(at, null));
    return h(
      "fieldset.question",
      { onkeydown: ({ key }) => ["Delete", "Backspace"].includes(key) && clear() },
      h("legend", h("span.number", at + 1), question),
      radios(ANSWERS),
      // Tab goes from one question to the next, so the keyboard clears with Delete.
      button(".link.clear", "Clear", clear, { tabindex: -1, "aria-label": `Clear answer ${at + 1}` }),
    );
  });
  // At once, and whether or not the server can be reached.
  const questions = h(".stack", { oninput: () => show(prompt, promptFor(answers())) }, items, prompt);
  addEventListener("reset", ({ target }) => target.contains(prompt) && show(prompt));

  return workspace({
    title: "Questionnaire",
    inputs: [
      h("p", OPENING, " ", h("span.hint.keyboard", "Arrow keys answer, and Delete clears an answer.")),
      questions,
      fold("Name, last total and difficulty", [
        labelled("Name or number", name, "Only for the printout. It is not sent."),
        field("previous_total", "Total at the last visit", numberBox({ min: 0, max: 27, class: "content" })),
        field("difficulty", "Difficulty at work, at home or with people", select(DIFFICULTIES), null, Number),
      ]),
    ],
    action: "Score",
    next: "New patient",
    waiting: "Answer the questions to see the total. With three or more unanswered, you get an estimate.",
    layout: "wide-form",
    async example(form) {
      const given = JSON.parse(await exampleText("answers.json"));
      form.reset();
      fill(given.answers);
    },
    call(values) {
      const missing = answers().filter((answer) => answer === null).length;
      if (missing > MOST_PRORATED && missing < QUESTIONS.length) return { path: "/v1/phq9/estimate", json: { answers: answers() } };
      return { path: "/v1/phq9/score", json: { answers: answers(), ...values } };
    },
    async run(call, { display, signal }) {
      const given = call.json.answers;
      if (given.every((answer) => answer === null)) throw Problem.of("No question is answered yet.");
      const patient = name.value;
      const reply = await json(call, { signal });
      display(
        headline(reply),
        promptFor(given),
        reply.probabilities ? estimate(reply) : score(reply),
        smallPrint(reply),
        h("p.hint", CAVEAT),
        onPaper(patient, given, reply),
        h(".actions", button(".small", "Print", () => print())),
      );
    },
  });
}
