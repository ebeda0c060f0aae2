"""One run of `quartet predict`."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from quartet.client import Client
from quartet.client.batch import Batch
from quartet.results import writers
from quartet.results.journal import Journal, encode
from quartet.results.overview import Overview


@dataclass(frozen=True)
class Run:
    client: Client
    service: str
    file: Path
    options: dict[str, Any]

    def to_standard_output(self) -> Overview:
        batch = self.client.batch(self.service, self.file, **self.options)
        overview = Overview()
        # Lines on the same screen show progress well enough, and would tear the bar.
        for line in batch if sys.stdout.isatty() else _with_progress(batch, batch):
            sys.stdout.buffer.write(encode(line))
            sys.stdout.buffer.flush()
            overview.add(line)
        overview.finish(batch)
        return overview

    def to_file(self, output: Path, restart: bool) -> Overview:
        path = output.with_name(f"{output.name}.partial")
        journal = Journal(path, self.service, self.file, self.options)
        if not restart:
            journal.recover()
        options = self.options
        if journal.count:
            click.echo(f"Resuming after {journal.count:,} results.", err=True)
            start = int(options.get("start", 0)) + journal.count
            options = options | {"start": start, "model_version": journal.model_version}
        batch = self.client.batch(self.service, self.file, **options)
        try:
            for _ in _with_progress(journal.record(batch), batch):
                pass
        except BaseException:
            if journal.count:
                kept = f"{journal.count:,} results are kept in {path}."
                click.echo(f"{kept} The same command resumes.", err=True)
            raise
        writers.write(journal, output)
        overview = Overview()
        for line in journal:
            overview.add(line)
        overview.finish(batch)
        path.unlink()
        return overview


def _with_progress(lines: Iterable[dict[str, Any]], batch: Batch[Any]) -> Iterator[dict[str, Any]]:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = not console.is_terminal
    with Progress(
        *columns, console=console, transient=True, disable=hidden, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Predicting", total=None)
        for line in lines:
            bar.update(task, completed=line["index"] + 1, total=batch.total)
            yield line
