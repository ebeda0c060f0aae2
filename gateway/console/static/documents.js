// Reports and model cards: shown on top of the page, and saved.

import { blob } from "./api.js";
import { button, download, h, show } from "./dom.js";
import { actionButton } from "./outputs.js";
import { table } from "./tables.js";
import { withCode } from "./wording.js";

/** A server-made report, in a frame that has no access to the key or the network. */
export function report(html) {
  const frame = h("iframe.report", { src: "console/frame.html", title: "Report", sandbox: "allow-scripts" });
  frame.addEventListener("load", () => frame.contentWindow.postMessage(html, "*"));
  addEventListener("message", function fit({ source, data }) {
    if (!frame.isConnected) removeEventListener("message", fit);
    else if (source === frame.contentWindow) frame.style.height = `${Number(data) + 4}px`;
  });
  return frame;
}

/** As much Markdown as a model card has: headings, tables, lists, paragraphs and code. */
export function markdown(source) {
  const inline = (text) => withCode(text.replaceAll("**", ""));
  const cells = (line) => line.split(/(?<!\\)\|/).slice(1, -1).map((cell) => cell.trim().replaceAll("\\|", "|"));
  function block(text) {
    const lines = text.split("\n");
    if (text.startsWith("#")) return h("h3", text.replace(/^#+ /, ""));
    if (text.startsWith("|")) return table(cells(lines[0]), lines.slice(2).map((line) => cells(line).map(inline)));
    if (text.startsWith("- ")) return h("ul", text.slice(2).split("\n- ").map((item) => h("li", inline(item))));
    if (text.startsWith("```")) return h("p", h("code", lines.slice(1, -1).join("\n")));
    return h("p", inline(text));
  }
  return h(".stack.prose", source.trim().split(/\n{2,}/).map(block));
}

export function openDocument(title, content, fileName, source) {
  const save = button(".small", "Download", () => download(fileName, new Blob([source])));
  const close = button(".small", "Close", () => dialog.close(), { autofocus: true });
  const header = h("header", h("h2", title), h(".actions", save, close));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h(".card", header, content));
  document.body.append(dialog);
  dialog.showModal();
}

/** Named after the file that it came from. */
export function savedName({ form }, suffix) {
  const [first, ...others] = form.file;
  return `${first.name.replace(/\.\w+$/, "")}${others.length ? `-and-${others.length}-more` : ""}-${suffix}`;
}

/**
 * A button for each of `formats`. The server writes the file from the same upload, as it does
 * for the command and curl, and nothing is saved unless all of it arrives.
 */
export function downloads(formats, callFor, suffix, ...more) {
  const [progress, problem] = [h(".actions", { role: "status" }), h("div")];
  const save = (format, label) => async () => {
    const [call, controller] = [callFor(format), new AbortController()];
    const note = h("span.hint", `Preparing ${label}… `, button(".link", "Cancel", () => controller.abort()));
    progress.append(note);
    const content = await blob(call, { signal: controller.signal }).finally(() => note.remove());
    download(savedName(call, `${suffix}.${format}`), content);
  };
  const buttons = Object.entries(formats).map(([format, label]) => actionButton(".small", `Download ${label}`, save(format, label), problem));
  return [h(".actions", buttons, more, progress), problem];
}
