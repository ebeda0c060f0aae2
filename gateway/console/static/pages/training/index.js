import { datasets, jobs } from "./jobs.js";
import { search } from "./search.js";
import { versions } from "./versions.js";

export default {
  name: "Training",
  service: "trainer",
  scope: "training",
  icon: "M4 7h9m4 0h3M4 17h3m4 0h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  title: "Training",
  lead: "Tune a model on your own data, compare it with the live one, and choose which answers.",
  views: { search: ["New search", search], jobs: ["Jobs", jobs], data: ["Data", datasets], versions: ["Versions", versions] },
};
