import { json, session } from "./api.js";
import { h, icon, show } from "./dom.js";
import { field } from "./inputs.js";
import { failure, notice } from "./outputs.js";
import battery from "./pages/battery.js";
import phq9 from "./pages/phq9.js";
import posts from "./pages/posts.js";
import summarizer from "./pages/summarizer.js";
import training from "./pages/training.js";

// A page's key is its address, and the scope that a key needs for it.
const PAGES = { phq9, "depression-text": posts, summarizer, battery, training };
const WHO_AM_I = { path: "/v1/keys/me" };
const READINESS_MS = 10_000;

const brand = () => h(".brand", h("img", { src: "console/logo.svg", alt: "" }), "Quartet");

function signIn(error) {
  const key = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  const message = h("div", error && failure(error));
  async function submit(event) {
    event.preventDefault();
    try {
      const caller = await json(WHO_AM_I, { key: key.value.trim() });
      session.open(key.value.trim());
      await start(caller);
    } catch (refusal) {
      show(message, failure(refusal));
    }
  }
  const form = h(
    "form.card",
    { onsubmit: submit },
    h("h1", "Sign in"),
    field("API key", key, "Quartet printed it on its first start. It is kept only in this tab."),
    message,
    h("button.primary", "Sign in"),
  );
  show(document.body, h("main.sign-in", brand(), form, h("a", { href: "docs" }, "API reference")));
  key.focus();
}

/** Each enabled service's readiness. A 503 carries it too. */
async function readiness() {
  return (await (await fetch("readyz", { cache: "no-store" })).json()).services;
}

async function start(caller) {
  const isAdmin = caller.scopes.includes("admin");
  const serviceOf = (name) => (name === "training" ? "trainer" : name);
  let services = await readiness();
  const names = Object.keys(PAGES).filter((name) => services[serviceOf(name)] && (isAdmin || caller.scopes.includes(name)));
  const links = names.map((name) => h("a", { href: `#${name}` }, icon(PAGES[name].icon), PAGES[name].name));
  const health = h("div");
  const main = h("main", { tabindex: -1 }, health);
  const built = new Map();
  const current = () => names.find((name) => `#${name}` === location.hash) ?? names[0];

  function showHealth() {
    const service = services[serviceOf(current())];
    if (!service) return show(health, notice("warn", "This key has no scope for a running service."));
    const problems = [service.problem, ...Object.values(service.models).map((model) => model.problem)];
    const lines = [...new Set(problems.filter(Boolean))].map((problem) => h("p", problem));
    show(health, lines.length > 0 && notice("warn", lines));
  }

  function route() {
    const name = current();
    showHealth();
    if (!name) return;
    const { title, lead, build } = PAGES[name];
    if (!built.has(name)) {
      built.set(name, h(".page", h("header", h("h1", title), h("p", lead)), build({ isAdmin, services })));
      main.append(built.get(name));
    }
    for (const [other, page] of built) page.hidden = other !== name;
    links.forEach((link, at) => link.setAttribute("aria-current", names[at] === name ? "page" : "false"));
    document.title = `${PAGES[name].name} · Quartet`;
  }

  const account = h(
    ".account",
    h("a", { href: "docs" }, "API reference"),
    h("button.link", { onclick: session.close, title: `Signed in as ${caller.name}` }, "Sign out"),
  );
  show(document.body, h(".shell", h("header.side", brand(), h("nav", { "aria-label": "Services" }, links), account), main));
  addEventListener("hashchange", () => (route(), main.focus({ preventScroll: true }), scrollTo(0, 0)));
  route();
  setInterval(async () => {
    if (document.hidden) return;
    services = await readiness().catch(() => services);
    showHealth();
  }, READINESS_MS);
}

if (session.key) json(WHO_AM_I).then(start).catch(signIn);
else signIn();
