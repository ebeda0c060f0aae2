import { checking } from "./checking.js";
import { comparing } from "./comparing.js";
import { documents, pasted } from "./summaries.js";

export default {
  name: "Summarizer",
  service: "summarizer",
  scope: "summarizer",
  icon: "M4 5h16M4 9.5h16M4 14h11M4 18.5h6",
  title: "Summarizer",
  lead: "Shorten a text and trace every sentence back to its source, or check anyone's summary.",
  views: {
    text: ["Pasted text", pasted],
    documents: ["Documents", documents],
    check: ["Check a summary", checking],
    compare: ["Compare methods", comparing],
  },
};
