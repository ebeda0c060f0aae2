"""Drives a job from the command line, with a progress bar."""

import signal
import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from core.errors import Problem
from trainer.execution.workspace import Workspace
from trainer.jobs.driver import drive
from trainer.jobs.ledger import Ledger
from trainer.jobs.progress import Progress
from trainer.jobs.records import Job
from trainer.settings import TrainerSettings
from trainer.spec import new_id


def run_in_foreground(job_id: str, ledger: Ledger, settings: TrainerSettings) -> Job:
    """Ctrl-C cancels the job, and its finished trials stay in the ledger."""
    # A killed driver's lease has to run out.
    time.sleep(max(0, ledger.get(job_id).lease_until - time.time()))
    ledger.reopen(job_id)
    if (job := ledger.claim(job_id, new_id())) is None:
        raise Problem(409, "job_not_resumable", "That job is running elsewhere, or has succeeded.")
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with _Display() as display:
            drive(job, ledger, settings, display.show)
    except KeyboardInterrupt:
        ledger.cancel(job_id)
        Workspace(settings, job_id).close()
    finally:
        signal.signal(signal.SIGTERM, handler)
    return ledger.get(job_id)


class _Display(Bar):
    """A bar on a terminal; otherwise a line for each change."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        text = TextColumn("{task.description}", markup=False)
        columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), text
        super().__init__(*columns, console=console, disable=not console.is_terminal, transient=True)
        self._bar = self.add_task("", total=None)
        self._shown: tuple[int, str] | None = None

    def show(self, progress: Progress) -> None:
        done, total = len(progress.trials), progress.spec.max_trials
        parts = [progress.message]
        if progress.best is not None:
            parts.append(f"best loss {progress.best.loss:.5g}")
        if progress.seconds_left is not None:
            parts.append(f"{timedelta(seconds=round(progress.seconds_left))} left")
        text = " | ".join(parts)
        self.update(self._bar, completed=done, total=total or None, description=text)
        if self.disable and self._shown != (done, progress.message):
            self._shown = done, progress.message
            self.console.out(f"{done}/{total} trials | {text}" if total else text, highlight=False)
