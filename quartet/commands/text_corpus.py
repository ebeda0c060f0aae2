"""`quartet text-corpus`."""

from pathlib import Path

import click


@click.command("text-corpus")
@click.argument("sources", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--crisis", is_flag=True, help="For the crisis model, not the depression classifier.")
def command(sources: Path, output: Path, crisis: bool) -> None:
    """Mix the public sources into a default text model's training file.

    docs/results/depression-text.md names the files that the SOURCES folder must hold.
    """
    from trainer.recipes.depression_text.corpus.build import write_corpus
    from trainer.recipes.depression_text.corpus.crises import write_crisis_corpus
    from trainer.recipes.depression_text.corpus.sources import read_posts

    write = write_crisis_corpus if crisis else write_corpus
    count = write(read_posts(sources, with_crises=crisis), output)
    click.echo(f"Wrote {count:,} rows to {output}.")
