import { exampleFile, json, send } from "../../api.js";
import { curl } from "../../curl.js";
import { h, show } from "../../dom.js";
import { columnField, fileChooser, withCopies } from "../../files.js";
import { moment, words } from "../../format.js";
import { keptFresh } from "../../fresh.js";
import { field, fold, lineBox, numberBox, optionsOf, select } from "../../inputs.js";
import { go, place } from "../../navigation.js";
import { terms } from "../../outputs.js";
import { withCode } from "../../wording.js";
import { workspace } from "../../workspace.js";
import { DATASETS, JOBS } from "./jobs.js";

const OPTIMIZERS = { ga: "Genetic", aooa: "Adaptive osprey", snake: "Snake", tuna: "Tuna swarm", tpe: "TPE (Optuna)", random: "Random" };
const EXAMPLE = { recipe: "depression-text/tfidf", file: "labelled_posts.csv", trials: 20 };
const NO_COLUMNS = { columns: [], suggested: {} };

const isColumn = ([name]) => name.endsWith("_column");

/** A field for one of a recipe's options, from its JSON Schema. */
function optionField([name, schema], definitions) {
  const given = schema.anyOf?.[0] ?? schema;
  const { type, enum: choices } = definitions?.[given.$ref?.split("/").pop()] ?? given;
  const make = (control, convert) => field(name, words(name), control, schema.description && withCode(schema.description), convert);
  const usual = schema.default ?? "";
  if (choices) return make(select([["", `${usual} (default)`], ...choices.map((one) => [JSON.stringify(one), one])]), JSON.parse);
  if (type === "boolean") return make(select({ "": `${usual ? "Yes" : "No"} (default)`, true: "Yes", false: "No" }), JSON.parse);
  if (type === "integer" || type === "number") return make(numberBox({ placeholder: usual, step: type === "number" && "any" }));
  if (type === "array") return make(lineBox({ placeholder: "With commas between" }), (text) => text.split(",").map((part) => part.trim()));
  return make(lineBox({ placeholder: usual }));
}

function form({ recipes, optimizers }) {
  const recipe = select(recipes.map(({ name }) => [name, name]), { oninput: describe });
  const [about, columns, options] = [h(".stack.hint"), h(".fields"), h(".contents")];
  const stored = select({}, { oninput: chooseSource });
  const [optimizer, trials] = [select({}), numberBox({ min: 0 })];
  const chosen = () => recipes.find(({ name }) => name === recipe.value);
  const known = () => Object.entries(chosen().options.properties ?? {});
  let layout;
  const chooser = fileChooser({
    label: "Training files",
    hint: "They are kept on the server until you delete them",
    inspect: "/v1/training/inspect",
    reading: [],
    columns: () => null,
    follow: showColumns,
  });

  /** A stored data set's columns aren't listed, so they are typed. */
  function showColumns() {
    const outline = stored.value ? NO_COLUMNS : chooser.outline;
    const key = JSON.stringify([outline.columns, stored.value, recipe.value]);
    if (key !== layout) show(columns, (stored.value || outline.columns.length > 0) && known().filter(isColumn).map(([name]) => columnField(outline, name, words(name))));
    layout = key;
  }

  function chooseSource() {
    chooser.element.hidden = Boolean(stored.value);
    showColumns();
  }

  function describe() {
    const { description, columns: expected, optimizer: usual, max_trials, options: schema } = chosen();
    const name = (one) => OPTIMIZERS[one] ?? one;
    show(about, h("p", withCode(description)), terms(Object.entries(expected).map(([column, meaning]) => [column, withCode(meaning)])));
    show(options, known().filter((option) => !isColumn(option)).map((option) => optionField(option, schema.$defs)));
    show(optimizer, optionsOf([["", `${name(usual)} (default)`], ...optimizers.map((one) => [one, name(one)])])).value = "";
    trials.placeholder = max_trials;
    showColumns();
  }

  const data = keptFresh({
    load: () => json(DATASETS),
    content: field("dataset", "Data", stored),
    render({ datasets }) {
      const { value } = stored;
      const choices = datasets.map(({ id, files, created_at }) => [id, `${files.join(", ")}, ${moment(created_at)}`]);
      show(stored, optionsOf([["", "Upload new files"], ...choices]));
      stored.value = datasets.some(({ id }) => id === value) ? value : "";
      chooseSource();
    },
  });
  // The list of data links here with a data set's id.
  addEventListener("opened", async () => {
    const [page, view, id] = place();
    if (page !== "training" || view !== "search" || !id) return;
    history.replaceState(null, "", "#training/search");
    await data.refresh();
    stored.value = id;
    stored.dispatchEvent(new Event("input", { bubbles: true }));
  });
  addEventListener("reset", ({ target }) => target.contains(recipe) && setTimeout(() => (describe(), chooseSource())));

  function call({ file, ...values }) {
    const names = known().map(([name]) => name);
    const part = (isOption) => Object.fromEntries(Object.entries(values).filter(([name]) => names.includes(name) === isOption));
    return { upload: !values.dataset && { ...DATASETS, form: { file } }, start: { ...JOBS, json: { ...part(false), options: part(true) } } };
  }

  const withData = (start, dataset) => ({ ...start, json: { ...start.json, dataset } });
  for (const option of recipe.options) option.defaultSelected = option.value === EXAMPLE.recipe;
  describe();
  return workspace({
    title: "Search",
    inputs: [
      field("recipe", "Recipe", recipe),
      about,
      data.element,
      chooser.element,
      columns,
      h(".fields", field("optimizer", "Optimiser", optimizer), field("max_trials", "Trials", trials, "0 fits the defaults without a search.")),
      fold("More options", [field("max_seconds", "Most seconds", numberBox({ min: 1 })), field("seed", "Seed", numberBox({ min: 0, placeholder: 0 })), options]),
    ],
    action: "Start the search",
    waiting: "The job opens once its data is checked. Its winner goes live only if you promote it.",
    layout: "wide-form",
    async example() {
      const file = await exampleFile(EXAMPLE.file);
      [recipe.value, stored.value, trials.value] = [EXAMPLE.recipe, "", EXAMPLE.trials];
      describe();
      chooseSource();
      await chooser.set([file]);
    },
    call,
    script: ({ upload, start }) => (upload ? `${curl(upload)}\n\n${curl(withData(start, "ID-FROM-THE-UPLOAD"))}` : curl(start)),
    async run({ upload, start }, { display, signal }) {
      display(h("p.hint", "Sending and checking the data…"));
      const dataset = upload ? (await json(await withCopies(upload), { signal })).id : start.json.dataset;
      let job;
      try {
        signal.throwIfAborted();
        // Once asked for, a job starts whether or not anyone waits for the answer.
        job = await json(withData(start, dataset));
      } catch (error) {
        display();
        if (upload) await send({ method: "DELETE", path: `${DATASETS.path}/${dataset}` }).catch(() => {});
        throw error;
      }
      const address = `#training/jobs/${job.id}`;
      if (signal.aborted) await send({ method: "POST", path: `${JOBS.path}/${job.id}/cancel` });
      signal.throwIfAborted();
      display(h("p", "The job has started. ", h("a", { href: address }, "Open it")));
      if (!recipe.closest("[hidden]")) go(address);
    },
  });
}

export function search() {
  const view = h("div");
  // The form is built once, so that a restart of the trainer takes nothing from it.
  const load = async () => view.hasChildNodes() || Boolean(show(view, form(await json({ path: "/v1/training/recipes" }))));
  return keptFresh({ load, content: view, render: () => dispatchEvent(new Event("opened")) }).element;
}
