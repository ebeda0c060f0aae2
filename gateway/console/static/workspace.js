import { curl } from "./api.js";
import { h, show } from "./dom.js";
import { codeBox, failure } from "./outputs.js";

/**
 * What every page shares: a form, its result, an example, and the curl line that does the same.
 * `call()` describes the request, and `run(call, display, signal)` sends it and shows the reply.
 */
export function workspace({ title, inputs, action, example, call, run, waiting, ...options }) {
  const { layout = "even", script = curl, outlivesInput = false } = options;
  const result = h(".result", h("p.waiting", waiting));
  const status = h("span.hint", { role: "status" });
  const output = h("section.card.output", { "aria-label": "Result" }, h("header", h("h2", "Result"), status), result);
  const code = codeBox("The same call with curl");
  let running;

  async function submit(event) {
    event.preventDefault();
    running?.abort();
    const { signal } = (running = new AbortController());
    let isFirst = true;
    const display = (...content) => {
      if (signal.aborted) return;
      show(result, content);
      output.classList.remove("stale");
      // On a phone the result is below the form.
      const { top } = output.getBoundingClientRect();
      if (isFirst && (top < 0 || top > innerHeight - 160)) output.scrollIntoView();
      isFirst = false;
    };
    output.setAttribute("aria-busy", "true");
    output.classList.add("stale");
    show(status, "Working…");
    let outcome = "Done";
    try {
      await run(call(), display, signal);
    } catch (error) {
      if (!signal.aborted) display(error.shownFirst, failure(error));
      outcome = "Failed";
    }
    if (signal.aborted) return;
    output.removeAttribute("aria-busy");
    show(status, outcome);
  }

  /** A result must never pass for the answer to input that has changed since. */
  function changed() {
    code.set(script(call()));
    if (!running || outlivesInput) return;
    running.abort();
    output.removeAttribute("aria-busy");
    output.classList.add("stale");
    show(status, "The input has changed");
  }

  async function tryExample() {
    await example();
    form.dispatchEvent(new Event("input"));
    form.requestSubmit();
  }

  const form = h(
    "form.card",
    { onsubmit: submit, oninput: changed, autocomplete: "off" },
    h("header", h("h2", title), h("button.small", { type: "button", onclick: tryExample }, "Try a made-up example")),
    inputs,
    h(".actions", h("button.primary", action)),
  );
  changed();
  return h(`.workspace.${layout}`, form, h(".column", output, code.element));
}

/** Views of one page. Each is built when it is first opened, and keeps its content after. */
export function tabs(views) {
  const built = new Map();
  const panels = h("div");
  const open = (name) => {
    if (!built.has(name)) panels.append(built.set(name, views[name]()).get(name));
    for (const [other, panel] of built) panel.hidden = other !== name;
    for (const button of buttons) button.setAttribute("aria-pressed", button.textContent === name);
    built.get(name).dispatchEvent(new Event("opened"));
  };
  const buttons = Object.keys(views).map((name) => h("button", { type: "button", onclick: () => open(name) }, name));
  open(Object.keys(views)[0]);
  return [h(".tabs", buttons), panels];
}
