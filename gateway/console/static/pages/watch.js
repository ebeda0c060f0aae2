import { events, send } from "../api.js";
import { chart } from "../chart.js";
import { h, show } from "../dom.js";
import { figure, number, percent, words } from "../format.js";
import { actionButton, badge, bar, notice, stat, table, warnings } from "../outputs.js";
import { promote, reportButton } from "./versions.js";

const TONES = { running: "info", succeeded: "good", failed: "bad" };

export const stateOf = (job) => badge(words(job.state), TONES[job.state]);
export const isOpen = (job) => ["queued", "running"].includes(job.state);

function describeRows({ read, dropped, labels }) {
  const listed = (title, counts) => {
    const parts = Object.entries(counts).map(([name, count]) => `${name}: ${number(count)}`);
    return parts.length > 0 ? ` ${title} (${parts.join("; ")}).` : "";
  };
  return `Read ${number(read)} rows.${listed("Dropped", dropped)}${listed("Labels", labels)}`;
}

function convergence(trials) {
  const complete = trials.filter(({ state }) => state === "complete").sort((a, b) => a.number - b.number);
  const best = [];
  for (const { number: at, loss } of complete) {
    const before = best.at(-1)?.[1] ?? loss;
    best.push([at, before], [at, Math.min(before, loss)]);
  }
  const series = [
    { name: "Completed trial", kind: "dots", points: complete.map(({ number: at, loss }) => [at, loss]) },
    { name: "Best so far", kind: "line", points: best },
  ];
  return complete.length > 0 && chart({ label: "Loss of each trial", x: "Trial", y: "Validation loss", series });
}

function verdict(job, { isAdmin, isExample }) {
  const { metric, candidate, live, baseline, passed, reason } = job.assessment;
  const rivals = [candidate, live, baseline].filter(Boolean);
  const names = Object.keys(candidate.metrics).sort((a, b) => (b === metric) - (a === metric));
  const cell = ({ metrics, intervals }, name) => [
    figure(metrics[name]),
    intervals[name] && h("span.hint", ` (${intervals[name].map(figure).join("–")})`),
  ];
  const versions = [candidate, live].filter(Boolean);
  const behaviours = Object.keys(candidate.behaviours);
  const [outcome, reading] = [h(".stack"), h(".stack")];
  async function goLive() {
    const reply = await promote(job.model, job.model_version);
    if (reply) show(outcome, notice("good", `Version ${reply.live} is live.`), warnings(reply));
  }
  return [
    h("h3", "On the same held-out data, with 95% intervals"),
    table(
      "Comparison",
      ["Metric", ...rivals.map(({ name }) => words(name))],
      names.map((name) => [name === metric ? h("strong", name) : name, ...rivals.map((scores) => cell(scores, name))]),
    ),
    behaviours.length > 0 &&
      table(
        "Made-up cases that go right",
        ["Behaviour", ...versions.map(({ name }) => words(name))],
        behaviours.map((name) => [words(name), ...versions.map((scores) => percent(scores.behaviours[name]))]),
      ),
    warnings(job),
    notice(passed ? "good" : "warn", reason),
    isExample && notice("warn", "This version learnt from made-up sentences. If you promote it, roll back before real use."),
    h(
      ".actions",
      isAdmin && !job.promoted && actionButton(passed && !isExample ? "button.primary" : "button", "Promote", goLive, outcome),
      reportButton(`/v1/training/jobs/${job.id}/report`, reading),
    ),
    outcome,
    reading,
  ];
}

/** Follows a job to its end. One that has ended is shown at once. */
export async function watch(id, display, signal, context) {
  const path = `/v1/training/jobs/${id}`;
  const trials = [];
  const [head, plot, foot, problem] = [h(".stack"), h("div"), h(".stack"), h("div")];
  const cancel = () => send({ method: "POST", path: `${path}/cancel` });
  show(foot, h(".actions", actionButton("button", "Cancel the job", cancel, problem)), problem);
  display(head, plot, foot);
  for await (const [name, job] of events({ path: `${path}/events` }, "done", { signal })) {
    if (name === "trial") {
      trials.push(job);
      continue;
    }
    const time = isOpen(job) ? ["Time left", job.seconds_left] : ["Search time", job.search_seconds];
    show(
      head,
      h(".headline", h("h3", job.recipe), stateOf(job)),
      h(
        ".stats",
        stat("Trials", [job.trials_done, h("small", ` of ${job.max_trials}`)]),
        stat("Best loss", figure(job.best_loss)),
        stat(time[0], [number(time[1]), time[1] != null && h("small", " s")]),
      ),
      job.rows && h("p.hint", describeRows(job.rows)),
      isOpen(job) && bar(job.trials_done / (job.max_trials || 1), "info"),
      job.error ? notice("bad", job.error.detail) : !job.assessment && h("p.hint", job.message),
    );
    show(plot, convergence(trials));
    if (name === "done") show(foot, job.assessment && verdict(job, context));
  }
}
