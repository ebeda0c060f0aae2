import { json, send } from "../../api.js";
import { curl, curlBox } from "../../curl.js";
import { h, show } from "../../dom.js";
import { NONE, size } from "../../format.js";
import { keptFresh } from "../../fresh.js";
import { place } from "../../navigation.js";
import { actionButton } from "../../outputs.js";
import { dataTable, timeColumn } from "../../tables.js";
import { keyNames } from "../keys.js";
import { isOpen, stateOf, watch } from "./watch.js";

export const JOBS = { path: "/v1/training/jobs" };
export const DATASETS = { path: "/v1/training/datasets" };
const PAGE = 500;

async function everything({ path }, member, context) {
  const [names, rows] = [await keyNames(context), []];
  for (let offset = 0; rows.length === offset; offset += PAGE) {
    rows.push(...(await json({ path: `${path}?limit=${PAGE}&offset=${offset}` }))[member]);
  }
  return rows.map((row) => ({ ...row, by: names[row.owner] ?? row.owner ?? "The command line" }));
}

/** A list whose rows can be deleted. `describe(deleteButton)` gives its table's columns and groups. */
function stored({ title, call, member, question, describe }, context) {
  const problem = h("div");
  const remove = (id) => async () => {
    if (!confirm(question)) return;
    await send({ method: "DELETE", path: `${call.path}/${id}` });
    await fresh.refresh();
  };
  const list = dataTable({ label: member, ...describe(({ id }) => actionButton(".small", "Delete", remove(id), problem, { "aria-label": `Delete ${id}` })) });
  const fresh = keptFresh({ load: () => everything(call, member, context), content: list.element, render: (rows) => (show(problem), list.set(rows)) });
  // A refusal such as "Cancel it first" may be untrue by the time that the user is back.
  addEventListener("opened", () => show(problem));
  return [h("section.card", { tabindex: -1 }, h("h2", title), problem, fresh.element), curlBox(curl(call)).element];
}

const files = { name: "Files", value: (row) => row.files.join(", ") };
const owner = { name: "By", value: ({ by }) => by };

export function jobs(context) {
  const open = h("div");
  let shown;
  addEventListener("opened", () => {
    const [page, view, id] = place();
    if (page !== "training" || view !== "jobs" || id === shown) return;
    const job = /^\w+$/.test((shown = id) ?? "") && watch(`${JOBS.path}/${id}`, context);
    show(open, job?.element);
    job?.refresh?.();
  });
  const describe = (deleteButton) => ({
    columns: [
      { name: "Recipe", value: ({ recipe }) => recipe, cell: ({ id, recipe }) => h("a", { href: `#training/jobs/${id}` }, recipe) },
      files,
      { name: "State", value: ({ state }) => state, cell: (job) => [stateOf(job), h("span.hint", `${job.trials_done} of ${job.max_trials} trials`)] },
      { name: "Version", value: ({ model_version }) => model_version, cell: ({ model_version }) => (model_version ? h("code", model_version) : NONE) },
      owner,
      timeColumn("Started", "created_at"),
      { name: "", cell: (job) => !isOpen(job) && deleteButton(job) },
    ],
    groups: [
      { name: "Under way", tone: "info", has: isOpen },
      { name: "Failed", tone: "bad", has: ({ state }) => state === "failed" },
      { name: "Succeeded", tone: "good", has: ({ state }) => state === "succeeded" },
    ],
  });
  return h(".stack", open, stored({ title: "Jobs", call: JOBS, member: "jobs", question: "Delete this job? Its version stays.", describe }, context));
}

export function datasets(context) {
  const describe = (deleteButton) => ({
    columns: [
      files,
      { name: "Size", value: (row) => row.size, cell: (row) => size(row.size) },
      owner,
      timeColumn("Uploaded", "created_at"),
      { name: "", cell: (row) => h(".actions", h("a", { href: `#training/search/${row.id}` }, "Train on it"), deleteButton(row)) },
    ],
  });
  return h(".stack", stored({ title: "Uploaded data", call: DATASETS, member: "datasets", question: "Delete this data? Models trained on it stay.", describe }, context));
}
