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
  /** Set by main.js: takes the refusal of a key, and settles once there is another. */
  renew: null,
};

export class Problem extends Error {
  constructor(document) {
    super(document.detail);
    this.document = document;
  }

  static of(detail, field) {
    return new Problem({ detail, errors: field ? [{ pointer: `/${field}`, detail }] : [] });
  }
}

/** Relative, so that the console also works under a proxy's path prefix. */
export const address = (path) => new URL(`.${path}`, document.baseURI).href;

export function fieldsOf(form) {
  return Object.entries(form)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null && value !== "");
}

/** A handler for a broken connection. Cancelling breaks one too, but is no problem. */
const broken = (detail) => (error) => {
  throw error.name === "AbortError" ? error : Problem.of(detail);
};
const SILENT = "Quartet did not answer. Is it still running?";
const CUT_OFF = "The connection to Quartet broke before the answer was complete.";

/** Without a `key` of its own, a call that is refused for the session's waits for a new one. */
export async function send(call, { signal, key } = {}) {
  const used = key ?? session.key;
  const headers = { Authorization: `Bearer ${used}` };
  let body;
  if (call.json) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(call.json);
  } else if (call.form) {
    body = new FormData();
    for (const [name, value] of fieldsOf(call.form)) body.append(name, value);
  }
  const request = { method: call.method ?? (body ? "POST" : "GET"), headers, body, signal, cache: "no-store" };
  const response = await fetch(address(call.path), request).catch(broken(SILENT));
  if (response.ok) return response;
  const problem = new Problem(await response.json().catch(() => ({ detail: `The server answered ${response.status}.` })));
  if (response.status !== 401 || key) throw problem;
  if (used === session.key) await session.renew(problem);
  return send(call, { signal });
}

const whole = (kind) => async (call, options) => (await send(call, options))[kind]().catch(broken(CUT_OFF));
export const [json, text, blob] = ["json", "text", "blob"].map(whole);

/** Each enabled service's readiness. A 503 carries it too. */
export async function readiness() {
  const reply = fetch(address("/readyz"), { cache: "no-store" }).then((response) => response.json());
  return (await reply.catch(broken(SILENT))).services;
}

/** Its reader must leave at the last line, so the end of the stream is a failure. */
async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let block; !(block = await reader.read().catch(broken(CUT_OFF))).done; ) {
    const complete = (pending + block.value).split("\n");
    pending = complete.pop();
    yield* complete;
  }
  throw Problem.of(CUT_OFF);
}

/** Server-sent events as [name, data], up to `done`. EventSource can't send a key. */
export async function* events(call, options) {
  let name;
  for await (const line of lines(await send(call, options))) {
    if (line.startsWith("event:")) name = line.slice(6).trim();
    if (!line.startsWith("data:")) continue;
    const data = JSON.parse(line.slice(5));
    if (name === "error") throw new Problem(data);
    yield [name, data];
    if (name === "done") return;
  }
}

/** Adds a batch's `lines`, `total`, `model_version` and `warnings` to `run`, from where it stopped. */
export async function batch(call, run, onProgress, options) {
  const form = { ...call.form, start: run.lines.length || undefined, model_version: run.model_version };
  const response = await send({ ...call, form }, options);
  run.model_version = response.headers.get("X-Model-Version");
  run.total = Number(response.headers.get("X-Total-Count"));
  for await (const sent of lines(response)) {
    const line = JSON.parse(sent);
    if ("done" in line) {
      run.warnings = line.warnings;
      if (line.done) return;
      throw new Problem(line.error);
    }
    run.lines.push(line);
    onProgress();
  }
}

const own = (name) => fetch(address(`/console/${name}`)).catch(broken(SILENT));

/** The name stays with a download or a training job, and says what it came from. */
export const MADE_UP = "made-up-";
export const exampleFile = async (name) => new File([await (await own(`examples/${name}`)).blob()], MADE_UP + name);
export const exampleText = async (name) => (await (await exampleFile(name)).text()).trim();
export const helpText = await (await own("help.txt")).text();
