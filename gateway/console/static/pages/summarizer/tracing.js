import { button, h, show } from "../../dom.js";
import { excerpt, highlighted, passage } from "../../outputs.js";

/**
 * Sentences above the text that they came from. Choosing one quotes all of its sources right
 * below it, and marks them in the text. `describe(sentence)` gives its badge.
 */
export function traced(text, describe) {
  const list = h("ol.sentences", { "aria-live": "polite" });
  const source = passage("The text", text);
  const spans = new Map();

  function mark(sources) {
    const marks = [...source.children].filter((element) => {
      const { start, end } = spans.get(element.dataset.span);
      return element.classList.toggle("chosen", sources.some((one) => one.start < end && start < one.end));
    });
    if (marks.length) source.scrollTop = marks[0].offsetTop - 40;
  }

  function item(sentence) {
    const { speaker, sources } = sentence;
    const quotes = h(".quotes", { hidden: true });
    function toggle() {
      quotes.hidden = !quotes.hidden;
      opener.ariaExpanded = String(!quotes.hidden);
      show(quotes, sources.map((span) => h("blockquote", excerpt(text, span))));
    }
    const label = sources.length === 1 ? "Its source" : `Its ${sources.length} sources`;
    const opener = button(".link.repeats", sentence.supported === false ? "What comes closest" : label, toggle, { "aria-expanded": "false" });
    const onfocusin = () => mark(sources);
    const words = h("p", speaker && h("strong", `${speaker}: `), h("span.sentence", sentence.text));
    return h("li", { onfocusin, onmouseenter: onfocusin }, words, h(".actions", describe(sentence), sources.length > 0 && opener), quotes);
  }

  function add(...sentences) {
    list.append(...sentences.map(item));
    for (const { start, end } of sentences.flatMap(({ sources }) => sources)) {
      spans.set(`${start}-${end}`, { start, end, "data-span": `${start}-${end}`, "data-tone": "info" });
    }
    show(source, highlighted(text, [...spans.values()]));
  }

  return { list, source: [h("h3", "In the text"), source], add };
}
