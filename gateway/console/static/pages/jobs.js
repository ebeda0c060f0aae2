import { curl, json, send } from "../api.js";
import { h, show } from "../dom.js";
import { moment, number } from "../format.js";
import { actionButton, codeBox, failure, table } from "../outputs.js";
import { isOpen, stateOf, watch } from "./watch.js";

const JOBS = { path: "/v1/training/jobs" };
const DATASETS = { path: "/v1/training/datasets" };

export function jobs(context) {
  const [lists, problem] = [h(".stack"), h("div")];
  const detail = h("section.card", { hidden: true, "aria-label": "Job" });
  const code = codeBox("The same call with curl");
  code.set(curl(JOBS));
  let watching;

  async function open(job) {
    watching?.abort();
    const { signal } = (watching = new AbortController());
    const display = (...content) => {
      show(detail, content).hidden = false;
      detail.scrollIntoView();
    };
    await watch(job.id, display, signal, context).catch((error) => signal.aborted || display(failure(error)));
    await refresh();
  }

  function deleteButton(path, question) {
    async function remove() {
      if (!confirm(question)) return;
      await send({ method: "DELETE", path });
      await refresh();
    }
    return actionButton("button.small", "Delete", remove, problem);
  }

  const jobRow = (job) => [
    job.recipe,
    stateOf(job),
    `${job.trials_done} of ${job.max_trials}`,
    moment(job.created_at),
    h(
      ".actions",
      h("button.small", { onclick: () => open(job) }, "Open"),
      !isOpen(job) && deleteButton(`${JOBS.path}/${job.id}`, "Delete this job? Its version stays."),
    ),
  ];
  const datasetRow = ({ id, files, size, created_at }) => [
    files.join(", "),
    `${number(Math.ceil(size / 1000))} kB`,
    moment(created_at),
    h(".actions", deleteButton(`${DATASETS.path}/${id}`, "Delete this data? Models trained on it stay.")),
  ];
  const card = (title, header, rows) =>
    h("section.card", h("h2", title), rows.length ? table(title, header, rows) : h("p.hint", "None yet."));

  async function refresh() {
    try {
      const [{ jobs }, { datasets }] = await Promise.all([json(JOBS), json(DATASETS)]);
      show(
        lists,
        card("Jobs", ["Recipe", "State", "Trials", "Started", ""], jobs.map(jobRow)),
        card("Uploaded data", ["Files", "Size", "Uploaded", ""], datasets.map(datasetRow)),
      );
    } catch (error) {
      show(lists, failure(error));
    }
  }

  return h(".stack", { onopened: refresh }, problem, lists, detail, code.element);
}
