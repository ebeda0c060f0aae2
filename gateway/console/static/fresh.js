import { h, show } from "./dom.js";
import { failure } from "./outputs.js";

/**
 * A view of something on the server that stays true: it loads when it comes on show, and every
 * few seconds while it is. `render` runs when the answer differs, and returns the view or, given
 * `content`, updates that. A failure is shown above the last answer until the next success.
 */
export function keptFresh({ load, render, content, everyMs = 3000 }) {
  const [problem, body] = [h("div"), h(".stack", content)];
  const element = h(".stack", problem, body);
  let [asked, last, trouble, timer] = [0];

  async function refresh() {
    const turn = ++asked;
    clearTimeout(timer);
    if (!element.isConnected) return;
    if (!document.hidden && !element.closest("[hidden]")) {
      const [answer, error] = await load().then((found) => [found], (refusal) => [last, refusal]);
      if (turn !== asked) return;
      if (error?.message !== trouble) show(problem, error && failure(error));
      trouble = error?.message;
      if (JSON.stringify(answer) !== JSON.stringify(last)) {
        const rendered = render(answer);
        if (!content) show(body, rendered);
      }
      last = answer;
    }
    timer = setTimeout(refresh, everyMs);
  }

  addEventListener("opened", refresh);
  return { element, refresh };
}
