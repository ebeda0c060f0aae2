// The API's messages, in the words on the screen.

import { h } from "./dom.js";

/** Each field's label, by its name in the API. A field adds its own. */
export const labels = new Map();

const JARGON = [
  [/^(String|Input|List|Value) should/, "It should"],
  [/^Field required/, "It is needed"],
  [/No replica answers/, "It is not running, or cannot be reached"],
  [/Its columns are: .* Map them with `columns`.*/s, "Choose them under “Columns”."],
  [/Send a valid key as .*/, "Quartet does not know this key."],
];
// What is in single quotes is a column's name, and stays as it is.
const TERM = /(`[^`]+`|(?<!\w)'[^']*'|\b[a-z]+(?:_[a-z0-9]+)+\b)/;

/** What is between backticks, as code. */
export const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));

export function worded(message) {
  const plain = JARGON.reduce((text, [jargon, words]) => text.replace(jargon, words), message);
  return plain.split(TERM).map((part, at) => {
    if (at % 2 === 0) return part;
    const name = part.replaceAll("`", "");
    if (labels.has(name)) return `“${labels.get(name)}”`;
    return name === part ? part : h("code", name);
  });
}
