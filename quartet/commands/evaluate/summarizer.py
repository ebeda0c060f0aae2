"""`quartet evaluate summarizer`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from services.summarizer.schemas import EvaluateReply

_FILES = click.Path(exists=True, path_type=Path)


@click.command("summarizer")
@click.argument("files", nargs=-1, type=_FILES)
@click.option("--data", multiple=True, type=_FILES, help="The same as FILES.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice(["extractive", "abstractive", "hybrid"]),
    help="Repeat for several. [default: all that are prepared]",
)
@click.option("--language", type=click.Choice(["en", "id"]), help="[default: detected]")
@click.option("--max-words", type=int, help="The summaries' limit in words.")
@click.option("--max-sentences", type=int, help="The summaries' limit in sentences.")
@click.option("--focus", help="A name or a question to steer every summary to.")
@click.option("--beams", type=int, default=1, show_default=True, help="BART's beam width.")
@click.option("--limit", type=int, help="Use only the first articles.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
def command(files: tuple[Path, ...], data: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """ROUGE for each method, and for the text's first words cut to the same length.

    FILES are tables with `text` and `summary` columns, IndoSum files, or Liputan6 files or folders.
    The models come from the store, so no server needs to run.
    """
    import asyncio
    import sys

    from pydantic import ValidationError

    from core.validation import invalid_request
    from services.summarizer.corpus import read_articles
    from services.summarizer.engine import Engine
    from services.summarizer.evaluation import EvaluateOptions, evaluate

    if not files + data:
        raise click.UsageError("Name at least one file.")
    try:
        options = EvaluateOptions.model_validate(given)
    except ValidationError as error:
        raise invalid_request(error.errors(), given) from None
    articles = read_articles(files + data, options.limit)
    with click.progressbar(length=len(articles), label="Summarising", file=sys.stderr) as bar:
        reply = asyncio.run(evaluate(Engine(), articles, options, lambda: bar.update(1)))
    click.echo(reply.model_dump_json(indent=2) if as_json else _table(reply))
    for warning in reply.warnings:
        click.echo(f"Warning: {warning.message}", err=True)


def _table(reply: "EvaluateReply") -> str:
    lines = [f"{reply.articles} articles. Lead is each text's first words, cut to the same length."]
    for method, result in reply.methods.items():
        lines += [
            "",
            f"{method}: {result.mean_words:.0f} words, model {', '.join(result.model_versions)}",
            f"{'':8}{'Precision':>11}{'Recall':>9}{'F':>9}{'Lead P':>11}{'Lead R':>9}{'Lead F':>9}",
        ]
        for metric, score in result.scores.items():
            figures = (
                f"{100 * one.precision:11.2f}{100 * one.recall:9.2f}{100 * one.f:9.2f}"
                for one in (score, result.lead[metric])
            )
            lines.append(f"{metric.replace('rouge', 'ROUGE-'):8}{''.join(figures)}")
    return "\n".join(lines)
