import { address, fieldsOf } from "./api.js";
import { h, show } from "./dom.js";
import { copyButton } from "./outputs.js";

const quote = (text) => (/^[\w@=./:,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function curlField([name, value]) {
  // -F gives meaning to a value that starts with @ or <, and to ; and , in a file's name.
  if (!(value instanceof File)) return `--form-string ${quote(`${name}=${value}`)}`;
  const file = /^[\w.-]+$/.test(value.name) ? value.name : `"${value.name.replace(/["\\]/g, "\\$&")}"`;
  return `-F ${quote(`${name}=@${file}`)}`;
}

/** The key is never shown: the line takes it from the shell. */
export function curl(call) {
  const method = call.method ? `-X ${call.method} ` : "";
  const form = call.form && { ...call.form, file: call.form.file ?? new File([], "FILE") };
  return [
    `curl ${call.json?.stream ? "-N " : ""}${method}${quote(address(call.path))}`,
    '-H "Authorization: Bearer $QUARTET_API_KEY"',
    ...(call.json ? ['-H "Content-Type: application/json"', `-d ${quote(JSON.stringify(call.json))}`] : []),
    ...fieldsOf(form ?? {}).map(curlField),
  ].join(" \\\n  ");
}

export function curlBox(line) {
  const code = h("code", line);
  const header = h("header", h("h2", "The same call with curl"), copyButton("Copy the command", code));
  return { element: h("section.code", header, h("pre", { tabindex: 0 }, code)), set: (text) => show(code, text) };
}
