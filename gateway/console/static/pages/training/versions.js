import { json, text } from "../../api.js";
import { curl, curlBox } from "../../curl.js";
import { markdown, openDocument, report } from "../../documents.js";
import { h } from "../../dom.js";
import { figure, moment } from "../../format.js";
import { keptFresh } from "../../fresh.js";
import { actionButton, badge, notice, warnings } from "../../outputs.js";
import { table } from "../../tables.js";
import { worded } from "../../wording.js";

const MODELS = { path: "/v1/models" };
const METRICS_SHOWN = 3;
const OBJECTIONS = { failed_assessment: "Advised against", stale_assessment: "Not compared with the live one" };

/** It forces only past an objection that the user has read, as it stands at the press. */
export function promoteButton(selector, { name }, { version }, refresh, place) {
  async function promote() {
    const path = `${MODELS.path}/${name}`;
    const objection = (await json({ path })).versions.find((one) => one.version === version)?.objection;
    const question = `Make ${version} live${objection ? " all the same" : ""}? Every caller of ${name} will get its answers.`;
    if (!confirm([objection?.message, question].filter(Boolean).join("\n\n"))) return;
    await json({ path: `${path}/promote`, json: { version, force: Boolean(objection) } });
    await refresh();
  }
  return actionButton(selector, "Promote", promote, place, { "aria-label": `Promote ${version}` });
}

export function documentButtons(selector, { name }, { version, has_report }, place) {
  const opener = (label, kind, suffix, render) => {
    async function open() {
      const source = await text({ path: `${MODELS.path}/${name}/versions/${version}/${kind}` });
      openDocument(`${label} of ${name}`, render(source), `${name.replace("/", "-")}-${version}.${suffix}`, source);
    }
    return actionButton(selector, label, open, place, { "aria-label": `${label} of ${version}` });
  };
  return [opener("Model card", "card", "md", markdown), has_report && opener("Report", "report", "html", report)];
}

function modelCard(model, { isAdmin }, refresh) {
  const { name, versions, rollback_to } = model;
  const place = h("div");
  const metrics = [...new Set(versions.flatMap((one) => Object.keys(one.metrics)))].slice(0, METRICS_SHOWN);

  async function rollBack() {
    if (!confirm(`Make ${rollback_to} live again, in place of ${model.live}?`)) return;
    await json({ method: "POST", path: `${MODELS.path}/${name}/rollback` });
    await refresh();
  }

  const row = (one) => [
    [h("code", one.version), h("span.hint", `${one.recipe}, ${one.starter ? "ships with Quartet" : moment(one.created_at)}`)],
    [one.live ? badge("Live", "good") : one.objection && badge(OBJECTIONS[one.objection.code] ?? "Damaged", "warn"), one.warnings.length > 0 && !one.live && badge("Has warnings", "warn")],
    ...metrics.map((metric) => figure(one.metrics[metric])),
    h(".actions", documentButtons(".small", model, one, place), isAdmin && !one.live && promoteButton(".small", model, one, refresh, place)),
  ];
  return h(
    "section.card",
    { "aria-label": name },
    h("header", h("h2", name), isAdmin && rollback_to && actionButton(".small", `Roll back to ${rollback_to}`, rollBack, place)),
    model.problem && notice("bad", worded(model.problem)),
    warnings(versions.find(({ live }) => live) ?? {}),
    place,
    table(["Version", "State", ...metrics, ""], versions.map(row), `Versions of ${name}`),
  );
}

export function versions(context) {
  const fresh = keptFresh({ load: () => json(MODELS), render: ({ models }) => models.map((model) => modelCard(model, context, fresh.refresh)) });
  const caveat = "Each version's figures are from its own held-out data. A job compares its version with the live one on the same data.";
  return h(".stack", { tabindex: -1 }, h("p.hint", caveat), fresh.element, curlBox(curl(MODELS)).element);
}
