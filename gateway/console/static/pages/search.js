import { curl, exampleFile, json, send } from "../api.js";
import { h, show } from "../dom.js";
import { field, fileDrop, numberIn, select } from "../inputs.js";
import { failure } from "../outputs.js";
import { workspace } from "../workspace.js";
import { watch } from "./watch.js";

const OPTIMIZERS = { ga: "Genetic", aooa: "Adaptive osprey", snake: "Snake", tuna: "Tuna swarm", tpe: "TPE (Optuna)", random: "Random" };
const EXAMPLE = { recipe: "depression-text/tfidf", file: "labelled_posts.csv", trials: 20 };

function form({ recipes, optimizers }, context) {
  const recipe = select(Object.fromEntries(recipes.map(({ name }) => [name, name])), { oninput: describe });
  const about = h(".stack.hint");
  const drop = fileDrop("Training file", "It is kept on the server until you delete it");
  const optimizer = select(Object.fromEntries(optimizers.map((name) => [name, OPTIMIZERS[name] ?? name])));
  const trials = h("input", { type: "number", min: 0, required: true });
  const options = h("textarea", { rows: 2, placeholder: "{}", spellcheck: "false" });
  let example;
  const optionHelp = h("dl.hint");
  const terms = (pairs) => pairs.map(([name, meaning]) => [h("dt", name), h("dd", meaning)]);

  function describe() {
    const chosen = recipes.find(({ name }) => name === recipe.value);
    show(about, h("p", chosen.description), h("dl", terms(Object.entries(chosen.columns))));
    const known = Object.entries(chosen.options.properties ?? {});
    show(optionHelp, terms(known.map(([name, schema]) => [name, schema.description ?? JSON.stringify(schema.default)])));
    optimizer.value = chosen.optimizer;
    trials.value = chosen.max_trials;
  }

  function readOptions() {
    options.setCustomValidity("");
    try {
      return options.value.trim() ? JSON.parse(options.value) : undefined;
    } catch {
      options.setCustomValidity("This is not valid JSON.");
    }
  }

  const start = (dataset) => ({
    path: "/v1/training/jobs",
    json: { recipe: recipe.value, dataset, optimizer: optimizer.value, max_trials: numberIn(trials), options: readOptions() },
  });

  if (recipes.some(({ name }) => name === EXAMPLE.recipe)) recipe.value = EXAMPLE.recipe;
  describe();
  return workspace({
    title: "Search",
    inputs: [
      field("Recipe", recipe),
      about,
      drop.element,
      h(".row", field("Optimiser", optimizer), field("Trials", trials)),
      h("details", h("summary", "Recipe options"), h(".stack", field("As JSON", options), optionHelp)),
    ],
    action: "Start the search",
    waiting: "The search converges here. Its winner goes live only if you promote it.",
    layout: "wide-result",
    async example() {
      drop.file = example = await exampleFile(EXAMPLE.file);
      recipe.value = EXAMPLE.recipe;
      describe();
      trials.value = EXAMPLE.trials;
      options.value = "";
    },
    call: () => ({ path: "/v1/training/datasets", form: { file: drop.file } }),
    script: (upload) => `${curl(upload)}\n\n${curl(start("ID-FROM-THE-UPLOAD"))}`,
    // A job runs on whatever happens to the form, so it stays on show.
    outlivesInput: true,
    async run(upload, display, signal) {
      const request = start();
      request.json.dataset = (await json(upload)).id;
      const job = await json(request).catch(async (error) => {
        await send({ method: "DELETE", path: `/v1/training/datasets/${request.json.dataset}` }).catch(() => {});
        throw error;
      });
      await watch(job.id, display, signal, { ...context, isExample: upload.form.file === example });
    },
  });
}

export function search(context) {
  const view = h("div");
  json({ path: "/v1/training/recipes" }).then(
    (catalogue) => show(view, form(catalogue, context)),
    (error) => show(view, failure(error)),
  );
  return view;
}
