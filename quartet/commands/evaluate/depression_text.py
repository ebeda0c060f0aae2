"""`quartet evaluate depression-text`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from services.depression_text.thresholds import Costs
    from services.depression_text.triage import Models

_CHUNK = 32
_ROWS_SHOWN = 30


@click.command("depression-text")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--text-column", help="[default: text, post, body or the like]")
@click.option("--label-column", help="[default: label or the like]")
@click.option("--positive-label", "positive", multiple=True, help="Means yes. Repeat for several.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
def command(
    file: Path,
    text_column: str | None,
    label_column: str | None,
    positive: tuple[str, ...],
    as_json: bool,
) -> None:
    """Misses, false alarms and the share to review, at each threshold.

    FILE is a table of posts, each labelled 1 or yes if a person should have read it.
    The models come from the store, so no server needs to run.
    """
    import asyncio
    import sys
    from concurrent.futures import ThreadPoolExecutor

    from core.cpu import usable_cores
    from services.depression_text.thresholds import costs, read_posts
    from services.depression_text.triage import Question, triage

    posts = read_posts(file, text_column, label_column, positive)
    models = asyncio.run(_live_models())
    questions = [Question(post.text) for post in posts]
    chunks = [questions[first : first + _CHUNK] for first in range(0, len(posts), _CHUNK)]
    with ThreadPoolExecutor(usable_cores()) as pool:
        answers = pool.map(lambda chunk: triage(models, chunk), chunks)
        with click.progressbar(answers, len(chunks), label="Reading", file=sys.stderr) as bar:
            found = costs(posts, [result for results in bar for result in results])
    click.echo(found.model_dump_json(indent=2) if as_json else _table(found))


async def _live_models() -> "Models":
    from core.live import LiveModel
    from services.depression_text import classifier, crisis
    from services.depression_text.triage import Models

    signs = await LiveModel(classifier.MODEL_NAME, classifier.load).get()
    danger = await LiveModel(crisis.MODEL_NAME, crisis.load).get()
    for warning in signs.warnings + danger.warnings:
        click.echo(f"Warning: {warning.message}", err=True)
    return Models(signs.model, danger.model)


def _table(found: "Costs") -> str:
    def share(count: int, total: int) -> str:
        return f"{count:,} ({count / total:.1%})" if total else "-"

    lines = [
        f"{found.positives:,} posts are labelled yes, and {found.negatives:,} no.",
        "",
        f"{'A person reads':20}{'Missed':>18}{'False alarms':>18}{'To review':>12}",
        *(
            f"{one.rule:20}{share(one.missed, found.positives):>18}"
            f"{share(one.false_alarms, found.negatives):>18}{one.share_to_review:>12.1%}"
            for one in found.outcomes
        ),
    ]
    if rows := found.missed_rows:
        more = f" and {len(rows) - _ROWS_SHOWN:,} more" if len(rows) > _ROWS_SHOWN else ""
        listed = ", ".join(map(str, rows[:_ROWS_SHOWN]))
        lines += ["", f"Labelled yes, but with the priority `none`: rows {listed}{more}."]
    return "\n".join(lines)
