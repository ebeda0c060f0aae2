import { session } from "./api.js";
import { curl, curlBox } from "./curl.js";
import { button, h, show } from "./dom.js";
import { clearErrors, pointAt, unfold, valuesOf } from "./inputs.js";
import { failure, notice } from "./outputs.js";

/** What a person put into a form, as against the settings that they chose. */
function contentOf(form) {
  const parts = form.querySelectorAll("textarea, input.content, .question :checked, .drop");
  return [...parts].map((part) => part.dataset.choice ?? part.value ?? "").join("\n").trim();
}

/**
 * What every page shares: a form, its result, an example, and the curl line that does the same.
 * `call(values)` describes the request, and `run(call, { display, signal })` sends it and shows
 * the reply. With `next`, which names the button that empties the form, a result locks its form.
 */
export function workspace({ title, inputs, action, example, call, run, waiting, ...options }) {
  const { layout = "even", script = curl, outlivesInput = false, next } = options;
  const [problem, mark, result, idle] = [h("div"), h("div"), h(".result"), h("p.waiting", waiting)];
  const status = h("span.hint", { role: "status" });
  const header = h("header", h("h2", "Result"), status);
  const output = h("section.card.output", { "aria-label": "Result", tabindex: -1 }, header, idle, h(".stack", mark, problem, result));
  const code = curlBox();
  const fields = h("fieldset.stack", inputs);
  const start = h("button.primary", action);
  const cancel = button("", "Cancel", () => (attempt.controller.abort(), start.focus()));
  const correct = button("", "Correct the answers", () => (lock(false), fields.querySelector("input").focus()));
  const clear = button(".last", next ?? "Clear", startOver);
  let attempt, exampleContent;

  const request = () => call(valuesOf(form));
  const signature = () => JSON.stringify(request()) + contentOf(form);
  const isExample = () => contentOf(form) === exampleContent;
  const holdsWork = () => contentOf(form) !== "" && !isExample();

  /** A result is on show only beside the very input that it answers. */
  function refresh() {
    code.set(script(request()));
    const isCurrent = Boolean(attempt) && (outlivesInput || !attempt.signature || attempt.signature === signature());
    const isBusy = isCurrent && attempt.isRunning;
    result.parentElement.hidden = !isCurrent;
    idle.hidden = isCurrent;
    cancel.hidden = !attempt?.isRunning;
    output.ariaBusy = isBusy ? "true" : null;
    start.ariaDisabled = isBusy || fields.disabled ? "true" : null;
    show(status, attempt && (isCurrent ? attempt.state : "The input has changed"));
  }

  function lock(isLocked) {
    fields.disabled = isLocked;
    correct.hidden = !isLocked;
    clear.classList.toggle("primary", isLocked);
    refresh();
  }

  function begin(next) {
    attempt?.controller.abort();
    attempt = next;
    for (const part of [problem, mark, result]) show(part);
    clearErrors(form);
    lock(false);
  }

  function startOver() {
    form.reset();
    begin(undefined);
    fields.querySelector("input, textarea, select").focus();
  }

  /** `prepare` fills the form first. The attempt counts as running from the press on. */
  async function submit(prepare) {
    const own = { controller: new AbortController(), isRunning: true, state: "Working…" };
    const { signal } = own.controller;
    let isSeen = false;
    function reveal() {
      const { top } = output.getBoundingClientRect();
      if (!isSeen && (top < 0 || top > innerHeight - 240)) output.scrollIntoView();
      isSeen = true;
    }
    const display = (...content) => own === attempt && (show(result, content), reveal());
    begin(own);
    try {
      await prepare?.();
      signal.throwIfAborted();
      own.signature = signature();
      show(mark, isExample() && notice("info", "This is a made-up example."));
      refresh();
      await run(request(), { display, signal, again: () => submit(), form });
      own.state = "Done";
    } catch (error) {
      own.state = signal.aborted ? "Cancelled" : "Failed";
      if (own === attempt && !signal.aborted) {
        const isPointedAt = pointAt(form, error.document);
        show(problem, isPointedAt ? h("p.hint", "See the message in the form.") : failure(error));
        if (!isPointedAt) reveal();
      }
    }
    own.isRunning = false;
    if (own !== attempt) return;
    lock(Boolean(next) && own.state === "Done" && own.signature === signature());
    if (fields.disabled) output.focus({ preventScroll: true });
  }

  function tryExample() {
    if (start.ariaDisabled && !fields.disabled) return;
    if (holdsWork() && !confirm("Replace what you have entered with a made-up example?")) return;
    submit(async () => {
      await example(form);
      exampleContent = contentOf(form);
    });
  }

  const form = h(
    "form.card",
    {
      autocomplete: "off",
      "aria-label": title,
      oninput: () => (clearErrors(form), refresh()),
      onrefresh: refresh,
      onsubmit: (event) => (event.preventDefault(), start.ariaDisabled || submit()),
    },
    h("header", h("h2", title), example && button(".small", "Try a made-up example", tryExample)),
    fields,
    h(".actions", start, cancel, correct, clear),
  );
  // The browser can't point at a field in a closed section.
  form.addEventListener("invalid", ({ target }) => unfold(target), true);
  addEventListener("beforeunload", (event) => session.key && holdsWork() && event.preventDefault());
  lock(false);
  return h(`.workspace.${layout}`, form, h(".column", output, code.element));
}
