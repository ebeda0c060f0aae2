import { json } from "../../api.js";
import { curl, curlBox } from "../../curl.js";
import { button, h, show } from "../../dom.js";
import { chance } from "../../format.js";
import { badge, failure, smallPrint, stat } from "../../outputs.js";
import { table } from "../../tables.js";
import { ANSWERS, CAVEAT, OPENING, promptFor, QUESTIONS } from "./instrument.js";

const VERDICTS = { true: ["Positive: likely 10 or more", "bad"], false: ["Negative: likely under 10", "good"], null: ["Not settled", "warn"] };

/** One question at a time, until the model can tell whether the total would reach 10. */
export function screen() {
  const [step, prompt, record] = [h(".stack", { tabindex: -1, "aria-live": "polite" }), h("div"), h("div")];
  const code = curlBox();
  const back = button("", "Back", () => ask(asked.slice(0, -1)));
  // Each is [item, answer], with null for one that was declined.
  let asked = [];

  function question({ next_item, question: text }) {
    const choice = (label, answer) => button("", label, () => ask([...asked, [next_item, answer]]));
    const choices = Object.entries(ANSWERS).map(([value, label]) => choice(label, Number(value)));
    return [h("p.hint", OPENING), h("h3.asked", text), h(".actions", choices, choice("Rather not say", null))];
  }

  function verdict(reply) {
    const figure = stat("Chance of 10 or more", chance(reply.probability_10_or_more));
    return [h(".headline", figure, badge(...VERDICTS[reply.screen_positive])), h("p.hint", CAVEAT), h(".actions", button(".small", "Print", () => print()))];
  }

  async function ask(given) {
    asked = given;
    const answers = QUESTIONS.map((_, at) => new Map(given).get(at + 1) ?? null);
    const declined = given.filter(([, answer]) => answer === null).map(([item]) => item);
    const call = { path: "/v1/phq9/next", json: { answers, declined } };
    const rows = given.map(([item, answer]) => [`${item}. ${QUESTIONS[item - 1]}`, ANSWERS[answer] ?? "Declined"]);
    code.set(curl(call));
    back.ariaDisabled = given.length ? null : "true";
    show(step, h("p.hint", "Choosing the next question…"));
    show(prompt, promptFor(answers));
    show(record, rows.length > 0 && table(["Question", "Answer"], rows, "Answers so far"));
    const content = await json(call).then(
      (reply) => [reply.done ? verdict(reply) : question(reply), smallPrint(reply)],
      (error) => [failure(error), h(".actions", button("", "Try again", () => ask(given)))],
    );
    if (given === asked) show(step, content);
  }

  ask([]);
  const header = h("header", h("h2", "Short screen"), h(".actions", back, button("", "New patient", () => ask([]))));
  return h(".stack", h("section.card", { "aria-label": "Short screen" }, header, step, prompt, record), code.element);
}
