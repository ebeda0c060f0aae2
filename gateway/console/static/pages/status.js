import { readiness } from "../api.js";
import { h } from "../dom.js";
import { keptFresh } from "../fresh.js";
import { badge, notice } from "../outputs.js";
import { table } from "../tables.js";
import { worded } from "../wording.js";

const NAMES = { phq9: "PHQ-9", "depression-text": "Posts", summarizer: "Summarizer", battery: "Battery", trainer: "Training" };

export function problemsOf({ problem, models }) {
  return [...new Set([problem, ...Object.values(models).map((model) => model.problem)].filter(Boolean))];
}

function modelRow([name, { version, problem }]) {
  const state = version ? ["Live", problem ? "warn" : "good"] : /being prepared/.test(problem) ? ["Being prepared", "info"] : ["Not available", "warn"];
  return [name, badge(...state), [version && h("code", version), problem && h("p", worded(problem))]];
}

function serviceCard([name, { ready, replicas, ready_replicas, models, problem }]) {
  const rows = Object.entries(models).map(modelRow);
  const isExplained = Object.values(models).some((model) => model.problem === problem);
  return h(
    "section.card",
    { "aria-label": NAMES[name] },
    h("header", h("h2", NAMES[name]), h(".actions", replicas > 1 && h("span.hint", `${ready_replicas} of ${replicas} copies answer`), ready ? badge("Ready", "good") : badge("Not ready", "bad"))),
    problem && !isExplained && notice("bad", worded(problem)),
    rows.length > 0 && table(["Model", "State", "Version, or what is wrong"], rows),
  );
}

export default {
  name: "Status",
  icon: "M3 12h4l3-7 4 14 3-7h4",
  title: "Status",
  lead: "What is running, which models answer, and why a service is not ready.",
  views: { services: ["Services", () => keptFresh({ load: readiness, render: (services) => Object.entries(services).map(serviceCard) }).element] },
};
