"""One run of `quartet predict`."""

import hashlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, cast

import click

from core.results.blocks import ResultBlock, as_json_lines, distinct_lines
from core.results.rows import Remembered
from quartet.client import Client
from quartet.client.batch import Batch
from quartet.client.packing import packed
from quartet.results.journal import Journal
from quartet.results.output import Output
from quartet.results.overview import Overview


@dataclass(frozen=True)
class Run:
    client: Client
    service: str
    files: Sequence[Path]
    options: dict[str, Any]

    def to_standard_output(self) -> Overview:
        batch: Batch[Any] = self.client.batch(self.service, self.files, **self.options)
        overview = Overview(self.service)
        blocks = _counted((block for block, _ in batch.blocks()), overview)
        # Lines on the same screen show progress well enough, and would tear the bar.
        for block in blocks if sys.stdout.isatty() else _with_progress(blocks, batch):
            sys.stdout.buffer.write(as_json_lines(block))
            sys.stdout.buffer.flush()
        overview.finish(batch)
        return overview

    def to_file(self, path: Path, restart: bool) -> Overview:
        output = Output(path)
        own = {output.path.resolve(), output.journal.resolve()}  # They may be in an input folder.
        with output.claimed(), packed(self.files, leave_out=own) as (_, upload):
            digest = hashlib.file_digest(cast(Any, upload), "sha256").hexdigest()
            job = {"service": self.service, "file": digest, "options": self.options}
            journal = Journal(output.journal, job)
            if not restart:
                journal.recover()
            batch = self.client.batch(self.service, upload, **self._options_after(journal))
            overview = Overview(self.service)
            try:
                _finish(journal, batch, output, overview)
            except BaseException:
                if journal.count:
                    kept = f"{journal.count:,} results are kept in {journal.path}."
                    click.echo(f"{kept} The same command resumes.", err=True)
                raise
            journal.path.unlink()
        return overview

    def _options_after(self, journal: Journal) -> dict[str, Any]:
        if not journal.count:
            return self.options
        click.echo(f"Resuming after {journal.count:,} results.", err=True)
        start = int(self.options.get("start", 0)) + journal.count
        return self.options | {"start": start, "model_version": journal.model_version}


def _finish(journal: Journal, batch: Batch[Any], output: Output, overview: Overview) -> None:
    blocks = chain(journal if journal.count else (), journal.record(batch.blocks(), batch))
    for _ in _with_progress(_counted(blocks, overview), batch):
        pass
    overview.finish(batch)
    output.write(journal, [warning["message"] for warning in batch.warnings])


def _counted(blocks: Iterable[ResultBlock], overview: Overview) -> Iterator[ResultBlock]:
    parsed = Remembered(json.loads)
    for block in blocks:
        for line, times in distinct_lines(block, parsed.__getitem__):
            overview.add(line, times)
        yield block


def _with_progress(blocks: Iterable[ResultBlock], batch: Batch[Any]) -> Iterator[ResultBlock]:
    if not sys.stderr.isatty():
        yield from blocks
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Predicting", total=None)
        for block in blocks:
            bar.update(task, completed=block["index"] + len(block["codes"]), total=batch.total)
            yield block
