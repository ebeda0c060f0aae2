import { readiness, session } from "./api.js";
import { button, h, icon, show } from "./dom.js";
import { keptFresh } from "./fresh.js";
import { place } from "./navigation.js";
import { notice } from "./outputs.js";
import battery from "./pages/battery.js";
import keys from "./pages/keys.js";
import phq9 from "./pages/phq9/index.js";
import posts from "./pages/posts.js";
import status, { problemsOf } from "./pages/status.js";
import summarizer from "./pages/summarizer/index.js";
import training from "./pages/training/index.js";
import { brand, reference, renewKey, signIn, whoIs } from "./signing.js";
import { worded } from "./wording.js";

// By address. A page is offered if its `service` is enabled and the key has its `scope`.
const PAGES = { phq9, "depression-text": posts, summarizer, battery, training, keys, status };
const READINESS_MS = 10_000;

const markCurrent = (links, current) => links.forEach((link, name) => (link.ariaCurrent = name === current ? "page" : null));

/** Its views are built when they are first opened, and keep their content after. */
function buildPage(name, context) {
  const { title, lead, views, service } = PAGES[name];
  const tabs = new Map(Object.entries(views).map(([view, [label]]) => [view, h("a", { href: `#${name}/${view}` }, label)]));
  const load = async () => problemsOf((await readiness())[service]);
  const render = (problems) => problems.length > 0 && notice("warn", problems.map((problem) => h("p", worded(problem))));
  const element = h(
    ".page",
    h("header", h("h1", title), h("p", lead)),
    tabs.size > 1 && h("nav.tabs", { "aria-label": title }, [...tabs.values()]),
    service && h(".health", keptFresh({ load, render, everyMs: READINESS_MS }).element),
  );
  const built = new Map();
  function open(wanted) {
    const view = tabs.has(wanted) ? wanted : Object.keys(views)[0];
    if (!built.has(view)) element.append(built.set(view, h("div", views[view][1](context))).get(view));
    for (const [other, panel] of built) panel.hidden = other !== view;
    markCurrent(tabs, view);
  }
  return { element, open };
}

async function start(caller) {
  const isAdmin = caller.scopes.includes("admin");
  const services = await readiness();
  const isOffered = ([, { service, scope }]) => (!service || services[service]) && (!scope || isAdmin || caller.scopes.includes(scope));
  const link = ([name, page]) => [name, h("a", { href: `#${name}` }, icon(page.icon), page.name)];
  const links = new Map(Object.entries(PAGES).filter(isOffered).map(link));
  const main = h("main", { tabindex: -1 });
  const built = new Map();
  let current;

  function route() {
    const [wanted, view] = place();
    const name = links.has(wanted) ? wanted : [...links.keys()][0];
    if (!built.has(name)) main.append(built.set(name, buildPage(name, { caller, isAdmin })).get(name).element);
    for (const [other, page] of built) page.element.hidden = other !== name;
    built.get(name).open(view);
    if (name === wanted) links.get(name).href = location.hash; // It leads back to where the user was.
    markCurrent(links, name);
    document.title = `${PAGES[name].name} · Quartet`;
    if (current && current !== name) main.focus({ preventScroll: true });
    current = name;
    scrollTo(0, 0);
    dispatchEvent(new Event("opened"));
  }

  const account = h(".account", reference(), button(".link", "Sign out", session.close, { title: `Signed in as ${caller.name}` }));
  show(document.body, h(".shell", h("header.side", brand(), h("nav", { "aria-label": "Pages" }, [...links.values()]), account), main));
  addEventListener("navigated", route);
  route();
}

// The second click of a double click may land on a button that has only just appeared.
addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.closest("button:not(.repeats)") && (event.preventDefault(), event.stopPropagation()),
  true,
);
// A file dropped beside its box would take the place of the console.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

session.renew = renewKey;
if (session.key) whoIs(session.key).then(start).catch((refusal) => signIn(start, refusal));
else signIn(start);
