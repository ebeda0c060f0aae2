"""`quartet text-grid`."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from quartet.commands.train import assignments_option

if TYPE_CHECKING:
    from trainer.recipes.depression_text.grid import GridRow

_VECTORS = ("tfidf", "word2vec", "bert")
_COLUMNS = ("Vectors", "Classifier", "Settings", "Accuracy", "Precision", "Recall", "F1", "Paper")


@click.command("text-grid")
@click.argument("data", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--vectors", multiple=True, default=_VECTORS, type=click.Choice(_VECTORS))
@click.option("--max-trials", default=50, show_default=True, type=click.IntRange(1))
@click.option(
    "--tuning-rows",
    default=2000,
    show_default=True,
    type=click.IntRange(20),
    help="Texts that the search uses, and that are therefore never scored.",
)
@assignments_option(
    "--option", "options", help="An option of the recipes that have it, such as epochs=1."
)
@click.option("--seed", default=0, show_default=True, type=click.IntRange(0, 2**31))
@click.option(
    "--scratch", type=click.Path(file_okay=False, path_type=Path), help="Keep checkpoints here."
)
def command(
    data: tuple[Path, ...],
    vectors: tuple[str, ...],
    max_trials: int,
    tuning_rows: int,
    options: dict[str, Any],
    seed: int,
    scratch: Path | None,
) -> None:
    """Print the depression-text paper's table for files of texts and labels.

    Three kinds of vector under five classifiers, before and after the genetic algorithm.
    """
    from trainer.recipes.base import Context
    from trainer.recipes.depression_text.grid import baseline_row, grid_rows, recipes_for

    recipes = recipes_for(vectors, options)
    texts = recipes[0].read(data)
    click.echo(f"{len(texts):,} different texts. In percent; Paper is its accuracy on its file.\n")
    click.echo(f"| {' | '.join(_COLUMNS)} | Scored on |\n{'|---' * (len(_COLUMNS) + 1)}|")
    click.echo(_line(baseline_row(texts, seed)))
    with tempfile.TemporaryDirectory() as temporary:
        context = Context(seed, scratch or Path(temporary), lambda line: click.echo(line, err=True))
        context.scratch.mkdir(parents=True, exist_ok=True)
        for recipe in recipes:
            for row in grid_rows(recipe, texts, max_trials, tuning_rows, context):
                click.echo(_line(row))


def _line(row: "GridRow") -> str:
    figures = [f"{100 * value:.2f}" for value in row.metrics.values()]
    paper = "" if row.published_accuracy is None else f"{row.published_accuracy:.2f}"
    method = f"{row.folds} folds" if row.folds > 1 else "one 80/20 split"
    return f"| {' | '.join([row.vectors, row.classifier, row.settings, *figures, paper, method])} |"
