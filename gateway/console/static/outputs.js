import { helpText, Problem } from "./api.js";
import { download, h, show } from "./dom.js";

/** Tones: good, warn, bad, info, or none. */
export const badge = (text, tone) => h("span.badge", { "data-tone": tone }, text);
export const notice = (tone, ...content) => h(".notice", { "data-tone": tone }, content);
export const warnings = (reply) => (reply.warnings ?? []).map(({ message }) => notice("warn", message));
export const versionOf = (reply) => reply.model_version && h("p.hint", `Model version ${reply.model_version}`);

export function helpPrompt(heading) {
  return h(".notice.help", { role: "alert", "data-tone": "bad" }, h("strong", heading), h("p", helpText));
}

export function failure(error) {
  if (!(error instanceof Problem)) console.error(error);
  return h(".notice", { role: "alert", "data-tone": "bad" }, error.message);
}

/** A button that shows its action's failure in `place`. */
export function actionButton(selector, label, action, place) {
  return h(selector, { type: "button", onclick: () => action().catch((error) => show(place, failure(error))) }, label);
}

export function stat(label, value, detail) {
  return h(".stat", h("span.label", label), h("span.value", value), detail && h("span.hint", detail));
}

export function bar(fraction, tone) {
  return h(".bar", { "data-tone": tone }, h("span", { style: { width: `${100 * fraction}%` } }));
}

export function table(label, header, rows) {
  const row = (cells) => h("tr", cells.map((cell) => h("td", [cell])));
  const head = h("thead", h("tr", header.map((name) => h("th", { scope: "col" }, name))));
  return h(".table", { tabindex: 0, role: "region", "aria-label": label }, h("table", head, h("tbody", rows.map(row))));
}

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

/** A server-made report, in a frame that has no access to the key or the network. */
export function report(html, fileName) {
  const frame = h("iframe.report", { src: "console/frame.html", title: "Report", sandbox: "allow-scripts" });
  frame.addEventListener("load", () => frame.contentWindow.postMessage(html, "*"));
  addEventListener("message", function fit({ source, data }) {
    if (!frame.isConnected) removeEventListener("message", fit);
    else if (source === frame.contentWindow) frame.style.height = `${Number(data) + 4}px`;
  });
  const save = () => download(fileName, html, "text/html");
  return [h(".actions", h("button", { type: "button", onclick: save }, "Download the report")), frame];
}

export function codeBox(title) {
  const code = h("code");
  const copy = h("button.small", { type: "button", onclick: copyCode }, "Copy");
  async function copyCode() {
    getSelection().selectAllChildren(code);
    // There is no clipboard on plain HTTP, where the selection has to do.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(code.textContent);
    show(copy, "Copied");
    setTimeout(() => show(copy, "Copy"), 1500);
  }
  const element = h("section.code", h("header", h("h2", title), copy), h("pre", { tabindex: 0 }, code));
  return { element, set: (text) => show(code, text) };
}
