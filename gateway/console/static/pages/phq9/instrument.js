import { h } from "../../dom.js";
import { words } from "../../format.js";
import { badge, helpPrompt } from "../../outputs.js";

export const OPENING = "Over the last two weeks, how often have you been bothered by any of these problems?";
export const QUESTIONS = [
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
export const SELF_HARM = 8;
export const ANSWERS = { 0: "Not at all", 1: "Several days", 2: "More than half the days", 3: "Nearly every day" };
export const BANDS = {
  minimal: { range: "0–4", tone: "good" },
  mild: { range: "5–9", tone: "info" },
  moderate: { range: "10–14", tone: "warn" },
  moderately_severe: { range: "15–19", tone: "bad" },
  severe: { range: "20–27", tone: "bad" },
};
export const CAVEAT = "The PHQ-9 is a screen. Only a clinician can make a diagnosis.";

export const bandOf = (severity) => severity && badge(words(severity), BANDS[severity].tone);
export const promptFor = (answers) => answers[SELF_HARM] > 0 && helpPrompt("Please get help with thoughts of death or self-harm");

export function score({ total, severity, screen_positive, prorated, missing_items, change }) {
  const step = ([name, { range, tone }]) =>
    h("li", { "data-tone": tone, "aria-current": String(name === severity) }, h("span", words(name)), h("span", range));
  // A prorated total may lie on the other side of the cut-off, as its warning says.
  const verdict = screen_positive ? "This total is a reason to talk to a clinician." : !prorated && `A total of ${total} is under the usual cut-off.`;
  const moved = change && [`${change.points > 0 ? "+" : ""}${change.points} points`, change.direction, change.response && "a response", change.remission && "remission"];
  return [
    severity && h("ol.scale", Object.entries(BANDS).map(step)),
    verdict && h("p", verdict),
    prorated && h("p", `Unanswered: question ${missing_items.join(" and ")}.`),
    moved && h("p", `Since the last visit: ${moved.filter(Boolean).join(", ")}.`),
  ];
}
