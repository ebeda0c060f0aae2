"""`quartet text-corpus`."""

from pathlib import Path

import click


@click.command("text-corpus")
@click.argument("sources", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def command(sources: Path, output: Path) -> None:
    """Mix the public sources into the default text model's training file.

    docs/depression-text.md names the files that the SOURCES folder must hold.
    """
    from trainer.recipes.depression_text.corpus.build import write_corpus
    from trainer.recipes.depression_text.corpus.sources import read_posts

    click.echo(f"Wrote {write_corpus(read_posts(sources), output):,} rows to {output}.")
