import { helpText, Problem } from "./api.js";
import { button, h, show } from "./dom.js";
import { worded } from "./wording.js";

/** Tones: good, warn, bad, info, or none. */
export const badge = (text, tone) => h("span.badge", { "data-tone": tone }, text);
export const notice = (tone, ...content) => h(".notice", { "data-tone": tone }, content);
export const warnings = (reply) => (reply.warnings ?? []).map(({ message }) => notice("warn", worded(message)));

/** What follows every reply: all of its warnings, and the model's version. */
export const smallPrint = (reply) => [warnings(reply), reply.model_version && h("p.hint", `Model version ${reply.model_version}`)];

export function helpPrompt(heading) {
  return h(".notice.help", { role: "alert", "data-tone": "bad" }, h("strong", heading), h("p", helpText));
}

export function failure(error) {
  if (!(error instanceof Problem)) console.error(error);
  return h(".notice", { role: "alert", "data-tone": "bad" }, worded(error.message));
}

/** A button that can't be pressed again until its action ends, and shows its failure in `place`. */
export function actionButton(selector, label, action, place, attributes) {
  const element = button(selector, label, press, attributes);
  async function press() {
    if (element.ariaDisabled) return;
    // Unlike `disabled`, this keeps the keyboard's focus.
    element.ariaDisabled = "true";
    show(place);
    await action().catch((error) => error.name === "AbortError" || show(place, failure(error)));
    element.ariaDisabled = null;
  }
  return element;
}

/** Copies `source`'s text, or what `read` gives. */
export function copyButton(label, source, read = () => source.textContent) {
  const element = button(".small", label, async () => {
    try {
      await navigator.clipboard.writeText(read());
      show(element, "Copied");
    } catch {
      // There is no clipboard on plain HTTP, where the selection has to do.
      getSelection().selectAllChildren(source);
      show(element, "Selected: now copy it");
    }
    setTimeout(() => show(element, label), 2000);
  });
  return element;
}

export function stat(label, value, detail) {
  return h(".stat", h("span.label", label), h("span.value", value), detail && h("span.hint", detail));
}

export function bar(fraction, tone) {
  return h(".bar", { "data-tone": tone }, h("span", { style: { width: `${100 * fraction}%` } }));
}

export const terms = (pairs) => h("dl", pairs.map(([name, meaning]) => [h("dt", name), h("dd", meaning)]));
export const passage = (label, content) => h("p.passage", { tabindex: 0, role: "group", "aria-label": label }, content);

/** `text` with <mark>s. Offsets count code points, which JavaScript's strings don't. */
export function highlighted(text, spans) {
  const points = Array.from(text);
  const parts = [];
  let at = 0;
  for (const { start, end, ...attributes } of spans.toSorted((a, b) => a.start - b.start)) {
    if (end <= at) continue;
    const from = Math.max(at, start);
    parts.push(points.slice(at, from).join(""), h("mark", attributes, points.slice(from, end).join("")));
    at = end;
  }
  return [...parts, points.slice(at).join("")];
}

export const excerpt = (text, { start, end }) => Array.from(text).slice(start, end).join("");
export const shortened = (text, most = 160) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);
