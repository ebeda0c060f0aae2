import { exampleFile, text } from "../../api.js";
import { downloads, report, savedName } from "../../documents.js";
import { button, download } from "../../dom.js";
import { columnField, columnPairs, fileChooser, withCopies } from "../../files.js";
import { field, fold, picker, select } from "../../inputs.js";
import { workspace } from "../../workspace.js";
import { formsFile, groupsField, missingField, subsetField } from "./reading.js";

const MOST_REFERENCE_LEVELS = 12;

function design(outline) {
  const weights = outline.suggested.weight ?? [];
  const numbers = { columns: outline.columns.filter(({ kind }) => kind === "number") };
  const levels = outline.columns.flatMap(({ name, levels }) =>
    levels?.length <= MOST_REFERENCE_LEVELS ? levels.map(({ value }) => [`${name}=${value}`, `${name}: ${value}`]) : [],
  );
  const none = "None";
  return fold(
    "Survey design and models",
    [
      columnField(outline, "weight", "Weight", { guess: null, none, hint: weights.length > 0 && `These look like weights: ${weights.slice(0, 5).join(", ")}.` }),
      columnField(outline, "strata", "Strata", { none }),
      columnField(outline, "cluster", "Cluster", { none }),
      picker("continuous", "Keep as numbers", columnPairs(numbers), none, "Others are cut into groups."),
      picker("reference", "Reference levels", levels, "Our choice", "What the odds ratios compare with."),
      field("scheme", "Bands", select({ "": "The standard five", paper: "The paper's four" })),
      field("correction", "Correction for many tests", select({ "": "Holm", fdr_bh: "Benjamini-Hochberg", bonferroni: "Bonferroni" })),
    ],
    weights.length > 0,
  );
}

export function survey() {
  const columns = (outline) => [groupsField(outline, "Demographics (our guess)"), subsetField(outline), design(outline)];
  const chooser = fileChooser(formsFile({ label: "Survey file", multiple: false, settings: missingField, columns }));
  return workspace({
    title: "Survey",
    inputs: chooser.element,
    action: "Analyse",
    waiting: "Prevalence, a Table 1, odds ratios and regression, as a report that you can save.",
    layout: "stacked",
    example: async () => chooser.set([await exampleFile("survey.csv")]),
    call: (values) => ({ path: "/v1/phq9/cohort", form: { ...values, format: "html" } }),
    async run(asked, { display, signal }) {
      const call = await withCopies(asked);
      const html = await text(call, { signal });
      const save = button(".small", "Download the page", () => download(savedName(call, "report.html"), new Blob([html])));
      display(downloads({ docx: "Word", xlsx: "Excel" }, (format) => ({ ...call, form: { ...call.form, format } }), "report", save), report(html));
    },
  });
}
