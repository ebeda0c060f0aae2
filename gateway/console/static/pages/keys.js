import { json } from "../api.js";
import { button, h, show } from "../dom.js";
import { number } from "../format.js";
import { keptFresh } from "../fresh.js";
import { field, group, lineBox, numberBox } from "../inputs.js";
import { actionButton, badge, copyButton, notice, smallPrint } from "../outputs.js";
import { dataTable, timeColumn } from "../tables.js";
import { workspace } from "../workspace.js";

const KEYS = { path: "/v1/keys" };
const AUDIT_PAGE = 1000;
const SERVICE_SCOPES = { phq9: "PHQ-9", "depression-text": "Posts", summarizer: "Summarizer", battery: "Battery" };
const SCOPES = { ...SERVICE_SCOPES, training: "Training", metrics: "Metrics", admin: "Admin: everything, and keys" };
const TONES = { Working: "good", Expired: "warn", Revoked: undefined };

const stateOf = ({ revoked_at, expires_at }) => (revoked_at ? "Revoked" : expires_at && new Date(expires_at) <= Date.now() ? "Expired" : "Working");

/** Each key's name by its id. Only an admin may list others' keys. */
export async function keyNames({ caller, isAdmin }) {
  const { keys } = isAdmin ? await json(KEYS) : { keys: [caller] };
  return Object.fromEntries(keys.map(({ id, name }) => [id, name]));
}

function creation(onCreated) {
  const box = ([value, label]) => h("label", h("input", { type: "checkbox", value, checked: value in SERVICE_SCOPES }), label);
  const scopes = h(".choices.across", Object.entries(SCOPES).map(box));
  const chosen = () => [...scopes.querySelectorAll(":checked")].map(({ value }) => value);
  return workspace({
    title: "New key",
    inputs: [
      field("name", "Name", lineBox({ required: true, maxlength: 100 }), "Who or what will use it."),
      group("scopes", "May use", scopes, chosen),
      h(
        ".fields",
        field("expires_at", "Expires", h("input", { type: "datetime-local", max: "2199-12-31T00:00" }), "Never, if left empty.", (time) => new Date(time).toJSON()),
        field("rate_limit_per_minute", "Most requests a minute", numberBox({ min: 1, placeholder: "60,000" })),
      ),
    ],
    action: "Create the key",
    waiting: "A new key's secret is shown here, once.",
    // The secret can't be asked for again, so no keystroke may hide it.
    outlivesInput: true,
    // With no scopes at all, the server would choose some.
    call: (values) => ({ ...KEYS, json: { scopes: [], ...values } }),
    async run(call, { display, form }) {
      const reply = await json(call);
      const secret = h("code.secret", reply.key);
      form.reset();
      display(h("h3", reply.name), h(".headline", secret, copyButton("Copy the key", secret)), notice("warn", "Copy it now: it can't be shown again."), smallPrint(reply));
      await onCreated();
    },
  });
}

function keys({ caller }) {
  const problem = h("div");
  const revoke = ({ id, name }) => async () => {
    if (!confirm(`Revoke “${name}”? ${id === caller.id ? "You are signed in with it. " : ""}This can't be undone.`)) return;
    await json({ method: "DELETE", path: `${KEYS.path}/${id}` });
    await fresh.refresh();
  };
  const list = dataTable({
    label: "keys",
    columns: [
      { name: "Name", value: ({ name }) => name, cell: ({ id, name }) => [name, h("span.hint", id === caller.id ? `${id}, yours` : id)] },
      { name: "State", value: ({ state }) => state, cell: ({ state }) => badge(state, TONES[state]) },
      { name: "May use", value: ({ scopes }) => scopes.map((scope) => SCOPES[scope].split(":")[0]).join(", ") },
      { name: "A minute", value: (key) => key.rate_limit_per_minute, cell: (key) => (key.rate_limit_per_minute ? number(key.rate_limit_per_minute) : "No limit") },
      timeColumn("Created", "created_at"),
      timeColumn("Expires", "expires_at"),
      { name: "", cell: (key) => !key.revoked_at && actionButton(".small", "Revoke", revoke(key), problem, { "aria-label": `Revoke ${key.name}` }) },
    ],
    groups: Object.entries(TONES).map(([name, tone]) => ({ name, tone, has: ({ state }) => state === name })),
    rank: ({ state, created_at }) => 1e14 * (state !== "Working") - new Date(created_at),
    text: ({ id }) => id,
  });
  const load = async () => (await json(KEYS)).keys.map((key) => ({ ...key, state: stateOf(key) }));
  const fresh = keptFresh({ load, content: list.element, render: (rows) => (show(problem), list.set(rows)) });
  return h(".stack", creation(fresh.refresh), h("section.card", { tabindex: -1 }, h("h2", "Keys"), problem, fresh.element));
}

function audit(context) {
  const describe = (detail) => Object.entries(detail).map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`).join("; ");
  const list = dataTable({
    label: "audit log",
    columns: [timeColumn("Time", "time"), { name: "By", value: ({ by }) => by }, { name: "Action", value: ({ action }) => action }, { name: "Details", value: ({ detail }) => describe(detail) }],
  });
  const older = button(".small", "Load older entries", () => (pages++, fresh.refresh()), { hidden: true });
  let pages = 1;
  async function load() {
    const [names, entries] = [await keyNames(context), []];
    for (let page = 0; page < pages && entries.length === page * AUDIT_PAGE; page++) {
      const before = page ? `&before=${entries.at(-1).id}` : "";
      entries.push(...(await json({ path: `/v1/audit?limit=${AUDIT_PAGE}${before}` })).entries);
    }
    older.hidden = entries.length < pages * AUDIT_PAGE;
    return entries.map((entry) => ({ ...entry, by: names[entry.actor] ?? entry.actor }));
  }
  const fresh = keptFresh({ load, content: list.element, render: list.set, everyMs: 10_000 });
  return h("section.card", h("header", h("h2", "Audit log, newest first"), older), fresh.element);
}

export default {
  name: "Keys",
  scope: "admin",
  icon: "M8 11a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 12l9-9M16 7l3 3",
  title: "Keys",
  lead: "Give each person or program a key of its own, and see who changed what.",
  views: { keys: ["Keys", keys], audit: ["Audit log", audit] },
};
