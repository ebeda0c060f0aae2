// A call is { path, method?, json?, form? }. The same object is sent and shown as a curl line.

const STORED_KEY = "quartet-key";

export const session = {
  get key() {
    return sessionStorage.getItem(STORED_KEY);
  },
  open(key) {
    sessionStorage.setItem(STORED_KEY, key);
  },
  /** Reloading also drops everything that was typed or shown. */
  close() {
    sessionStorage.removeItem(STORED_KEY);
    location.reload();
  },
};

export class Problem extends Error {
  constructor(document) {
    super(document.detail);
    this.document = document;
  }
}

/** Relative, so that the console also works under a proxy's path prefix. */
const address = (path) => new URL(`.${path}`, document.baseURI).href;
const methodOf = (call) => call.method ?? (call.json || call.form ? "POST" : "GET");

function fieldsOf(form) {
  return Object.entries(form)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null && value !== "");
}

export async function send(call, { signal, key = session.key } = {}) {
  const headers = { Authorization: `Bearer ${key}` };
  let body;
  if (call.json) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(call.json);
  } else if (call.form) {
    body = new FormData();
    for (const [name, value] of fieldsOf(call.form)) body.append(name, value);
  }
  const request = { method: methodOf(call), headers, body, signal, cache: "no-store" };
  const response = await fetch(address(call.path), request).catch((error) => {
    throw signal?.aborted ? error : new Problem({ detail: "Quartet did not answer. Is it still running?" });
  });
  if (response.ok) return response;
  if (response.status === 401 && key === session.key) session.close();
  throw new Problem(await response.json().catch(() => ({ detail: `The server answered ${response.status}.` })));
}

export async function json(call, options) {
  return (await send(call, options)).json();
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let block; !(block = await reader.read()).done; ) {
    const whole = (pending + block.value).split("\n");
    pending = whole.pop();
    yield* whole;
  }
}

const cutOff = () => new Problem({ detail: "The answer was cut off. Try again." });

/** Server-sent events as [name, data], up to the one named `last`. EventSource can't send a key. */
export async function* events(call, last, options) {
  let name;
  for await (const line of lines(await send(call, options))) {
    if (line.startsWith("event:")) name = line.slice(6).trim();
    if (!line.startsWith("data:")) continue;
    const data = JSON.parse(line.slice(5));
    if (name === "error") throw new Problem(data);
    yield [name, data];
    if (name === last) return;
  }
  throw cutOff();
}

/** A whole batch: its items, and its last line's warnings and version. */
export async function batch(call, onProgress, options) {
  const response = await send(call, options);
  const total = Number(response.headers.get("X-Total-Count"));
  const items = [];
  for await (const text of lines(response)) {
    const line = JSON.parse(text);
    if (line.done) return { ...line, items };
    if ("done" in line) throw new Problem(line.error);
    onProgress(items.push(line), total);
  }
  throw cutOff();
}

export async function exampleFile(name) {
  return new File([await (await fetch(address(`/console/examples/${name}`))).blob()], name);
}

export const helpText = await (await fetch(address("/console/help.txt"))).text();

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
  return [
    `curl ${call.json?.stream ? "-N " : ""}${method}${quote(address(call.path))}`,
    '-H "Authorization: Bearer $QUARTET_API_KEY"',
    ...(call.json ? ['-H "Content-Type: application/json"', `-d ${quote(JSON.stringify(call.json))}`] : []),
    ...fieldsOf(call.form ?? {}).map(curlField),
  ].join(" \\\n  ");
}
