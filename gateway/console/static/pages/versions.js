import { curl, json, send } from "../api.js";
import { h, show } from "../dom.js";
import { figure, moment } from "../format.js";
import { actionButton, badge, codeBox, failure, notice, report, table, warnings } from "../outputs.js";

const MODELS = { path: "/v1/models" };
const METRICS_SHOWN = 4;

const promotion = (model, version, force) => ({ path: `/v1/models/${model}/promote`, json: { version, force } });
const rollback = (model) => ({ method: "POST", path: `/v1/models/${model}/rollback` });

/** The model after the change, or nothing if the user thinks better of it. */
export async function promote(model, version) {
  if (!confirm(`Make ${version} live? Every caller of ${model} will get its answers.`)) return;
  return json(promotion(model, version)).catch((problem) => {
    if (problem.document?.errors?.[0]?.pointer !== "/force") throw problem;
    if (confirm(`${problem.document.objection}\n\nMake it live all the same?`)) return json(promotion(model, version, true));
  });
}

export function reportButton(path, place, selector = "button") {
  const read = async () => show(place, report(await (await send({ path })).text(), "training-report.html"));
  return actionButton(selector, "Report", read, place);
}

function modelCard(model, { isAdmin }, code) {
  const card = h("section.card", { "aria-label": model.name, tabindex: -1 });
  const place = h(".stack");

  function changed(call, reply) {
    if (!reply) return;
    code.set(curl(call));
    render(reply);
    card.focus();
  }

  async function rollBack() {
    if (!confirm(`Go back to the version of ${model.name} that was live before?`)) return;
    changed(rollback(model.name), await json(rollback(model.name)));
  }

  function render({ name, versions, ...reply }) {
    const metrics = [...new Set(versions.flatMap((one) => Object.keys(one.metrics)))].slice(0, METRICS_SHOWN);
    const row = ({ version, live, starter, recipe, created_at, has_report, metrics: scores }) => {
      const goLive = async () => changed(promotion(name, version), await promote(name, version));
      return [
        [h("code", version), h("p.hint", `${recipe}, ${starter ? "ships with Quartet" : moment(created_at)}`)],
        ...metrics.map((metric) => figure(scores[metric])),
        h(
          ".actions",
          has_report && reportButton(`/v1/models/${name}/versions/${version}/report`, place, "button.small"),
          live ? badge("Live", "good") : isAdmin && actionButton("button.small", "Promote", goLive, place),
        ),
      ];
    };
    show(place, reply.problem && notice("bad", reply.problem), warnings(reply));
    show(
      card,
      h("header", h("h2", name), isAdmin && versions.length > 1 && actionButton("button.small", "Roll back", rollBack, place)),
      table(`Versions of ${name}`, ["Version", ...metrics, ""], versions.map(row)),
      place,
    );
  }

  render(model);
  return card;
}

export function versions(context) {
  const cards = h(".stack");
  const code = codeBox("The same call with curl");
  async function refresh() {
    code.set(curl(MODELS));
    const content = await json(MODELS).then(({ models }) => models.map((one) => modelCard(one, context, code)), failure);
    show(cards, content);
  }
  const caveat = "Each version's figures are from its own held-out data. A job compares its version with the live one on the same data.";
  return h(".stack", { onopened: refresh }, h("p.hint", caveat), cards, code.element);
}
