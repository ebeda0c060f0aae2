import { tabs } from "../workspace.js";
import { jobs } from "./jobs.js";
import { search } from "./search.js";
import { versions } from "./versions.js";

export default {
  name: "Training",
  icon: "M4 7h9m4 0h3M4 17h3m4 0h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  title: "Training",
  lead: "Tune a model on your own data, compare it with the live one, and choose which answers.",
  build: (context) =>
    tabs({ "New search": () => search(context), "Jobs and data": () => jobs(context), Versions: () => versions(context) }),
};
