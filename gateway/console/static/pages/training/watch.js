import { json, MADE_UP, send } from "../../api.js";
import { chart } from "../../chart.js";
import { h, show } from "../../dom.js";
import { figure, number, percent, words } from "../../format.js";
import { keptFresh } from "../../fresh.js";
import { actionButton, badge, bar, notice, stat, warnings } from "../../outputs.js";
import { table } from "../../tables.js";
import { worded } from "../../wording.js";
import { documentButtons, promoteButton } from "./versions.js";

const TONES = { running: "info", succeeded: "good", failed: "bad" };
const EVERY_MS = 1000;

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

function comparison({ metric, candidate, live, baseline }) {
  const [rivals, versions] = [[candidate, live, baseline].filter(Boolean), [candidate, live].filter(Boolean)];
  const heading = (scores) => (scores === live ? words(live.name.replace("the live version", "live at the time")) : words(scores.name));
  const names = Object.keys(candidate.metrics).sort((a, b) => (b === metric) - (a === metric));
  const cell = ({ metrics, intervals }, name) => [figure(metrics[name]), intervals[name] && h("span.hint", intervals[name].map(figure).join("–"))];
  const metrics = names.map((name) => [name === metric ? h("strong", name) : name, ...rivals.map((scores) => cell(scores, name))]);
  const cases = Object.keys(candidate.behaviours).map((name) => [words(name), ...versions.map((scores) => percent(scores.behaviours[name]))]);
  return [
    h("h3", "On the same held-out data, with 95% intervals"),
    table(["Metric", ...rivals.map(heading)], metrics, "Comparison"),
    cases.length > 0 && table(["Made-up cases that go right", ...versions.map(heading)], cases, "Behaviours"),
  ];
}

/** The job's verdict counts only as long as the version that it was compared with is live. */
function verdict({ assessment }, model, version) {
  if (!version) return notice("warn", "This job's version has been deleted.");
  if (version.live) return [notice("good", `Version ${version.version} is live.`), !assessment.passed && notice("warn", assessment.reason)];
  if (!assessment.passed) return notice("warn", `Advised against. ${assessment.reason}`);
  if (assessment.live_version === model.live) return notice("good", assessment.reason);
  return notice("warn", `This version was not compared with the one that is live now (${model.live}), which may be better.`);
}

/** Asking again and again, rather than listening, carries it over a restart of the server. */
export function watch(path, { isAdmin }) {
  const problem = h("div");
  let trials = [];

  async function load() {
    const job = await json({ path });
    if (job.trials_done !== trials.length) ({ trials } = await json({ path: `${path}/trials` }));
    const model = job.model && (await json({ path: `/v1/models/${job.model}` }));
    return { job, model };
  }

  function render({ job, model }) {
    const version = model?.versions.find((one) => one.version === job.model_version);
    const isMadeUp = job.files.some((name) => name.startsWith(MADE_UP));
    const time = isOpen(job) ? ["Time left", job.seconds_left] : ["Search time", job.search_seconds];
    const cancel = () => send({ method: "POST", path: `${path}/cancel` }).then(fresh.refresh);
    const style = version?.objection || isMadeUp ? "" : ".primary";
    show(problem);
    return [
      h(".headline", h("h2", `${job.recipe} on ${job.files.join(", ")}`), stateOf(job)),
      isMadeUp && notice("warn", "This job learns from made-up sentences. If you promote its version, roll back before real use."),
      warnings(job),
      job.error ? notice("bad", worded(job.error.detail)) : job.assessment ? verdict(job, model, version) : h("p.hint", worded(job.message)),
      h(
        ".actions",
        isOpen(job) && actionButton("", "Cancel the job", cancel, problem),
        version && [isAdmin && !version.live && promoteButton(style, model, version, fresh.refresh, problem), documentButtons("", model, version, problem)],
      ),
      problem,
      h(
        ".stats",
        stat("Trials", [job.trials_done, h("small", ` of ${job.max_trials}`)]),
        stat("Best loss", figure(job.best_loss)),
        stat(time[0], [number(time[1]), time[1] != null && h("small", " s")]),
      ),
      isOpen(job) && bar(job.trials_done / (job.max_trials || 1), "info"),
      job.rows && h("p.hint", describeRows(job.rows)),
      convergence(trials),
      job.assessment && comparison(job.assessment),
    ];
  }

  const fresh = keptFresh({ load, render, everyMs: EVERY_MS });
  return { ...fresh, element: h("section.card", { "aria-label": "Job", tabindex: -1 }, fresh.element) };
}
