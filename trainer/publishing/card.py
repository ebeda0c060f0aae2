"""The model card: what a version is, how it was made, and how well it does."""

import os
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence

from core.manifest import Manifest
from trainer.publishing.release import Assessment, Scores, TrialRecord
from trainer.recipes.base import CardTable
from trainer.recipes.registry import AnyRecipe
from trainer.spec import JobSpec

# Entities, not backslashes: these also work inside a table's cell.
_PLAIN_TEXT = str.maketrans({mark: f"&#{ord(mark)};" for mark in "<>[]|`"} | {"\n": " "})


def model_card(
    job: JobSpec,
    recipe: AnyRecipe,
    manifest: Manifest,
    assessment: Assessment,
    trials: list[TrialRecord],
    notes: list[str],
    tables: list[CardTable],
) -> str:
    command = job.command()
    if job.starter is not None:
        command += f" --starter {shlex.quote(os.path.relpath(job.starter))}"
    sections = [
        f"# {manifest.name}",
        recipe.description,
        *dict.fromkeys([*(warning.message for warning in manifest.warnings), *notes]),
        "## Results",
        "The exported model, on held-out data that the search never saw. "
        "95% intervals are in parentheses.",
        _table(*metrics_table([assessment.candidate, assessment.baseline])),
        *(
            f"{caption.translate(_PLAIN_TEXT)}\n\n{_table(header, rows)}"
            for caption, header, rows in [*tables, *behaviour_tables([assessment.candidate])]
        ),
        describe_export(recipe, assessment),
        "## Training",
        "    " + command.replace("\n", "\n    "),
        *([recipe.rows.describe().translate(_PLAIN_TEXT)] if recipe.rows.read else []),
        describe_search(job, trials),
        _table(["Setting", "Value"], settings_rows(manifest)),
    ]
    if manifest.credits:
        lines = (f"- {credit.translate(_PLAIN_TEXT)}" for credit in manifest.credits)
        sections += ["## Credits", "\n".join(lines)]
    return "\n\n".join(sections) + "\n"


def metrics_table(columns: list[Scores]) -> tuple[list[str], list[list[str]]]:
    header = ["Metric", *map(_title, columns)]
    rows = [[name, *(_score(each, name) for each in columns)] for name in columns[0].metrics]
    return header, rows


def behaviour_tables(columns: list[Scores]) -> list[CardTable]:
    rows = [
        [
            name,
            *(
                f"{each.behaviours[name]:.0%}" if name in each.behaviours else ""
                for each in columns
            ),
        ]
        for name in columns[0].behaviours
    ]
    caption = "The share of made-up cases that go right."
    return [(caption, ["Behaviour", *map(_title, columns)], rows)] if rows else []


def _title(scores: Scores) -> str:
    name = scores.name.removeprefix("the ")
    return name[0].upper() + name[1:]


def settings_rows(manifest: Manifest) -> list[list[str]]:
    facts: Mapping[str, object] = {
        "recipe": manifest.recipe,
        **{f"option {name}": value for name, value in manifest.options.items()},
        **manifest.parameters,
        **(_backbone(manifest)),
        "seed": manifest.seed,
        "data (SHA-256)": manifest.data_fingerprint,
    }
    return [[name, str(value)] for name, value in facts.items() if value is not None]


def describe_export(recipe: AnyRecipe, assessment: Assessment) -> str:
    return (
        f"The export's outputs differ from the source model's by {assessment.export_deviation:.2g}"
        f" (limit: {recipe.max_deviation:g})."
    )


def describe_search(job: JobSpec, trials: list[TrialRecord]) -> str:
    states = Counter(trial.state for trial in trials)
    if not states["complete"]:
        return "The parameters were not searched."
    best = min(trial.loss for trial in trials if trial.state == "complete")
    return (
        f"The `{job.optimizer}` optimiser ran {len(trials)} trials, of which {states['pruned']} "
        f"were stopped early and {states['failed']} failed. The best had a validation loss of "
        f"{best:.4g}."
    )


def _backbone(manifest: Manifest) -> dict[str, str | None]:
    if manifest.backbone is None:
        return {}
    return {"backbone": manifest.backbone.name, "backbone revision": manifest.backbone.revision}


def _score(scores: Scores, metric: str) -> str:
    if metric not in scores.metrics:
        return ""
    text = _number(scores.metrics[metric])
    if bounds := scores.intervals.get(metric):
        text += f" ({_number(bounds[0])} to {_number(bounds[1])})"
    return text


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines: list[Sequence[object]] = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: object) -> str:
    return _number(value) if isinstance(value, float) else str(value).translate(_PLAIN_TEXT)
