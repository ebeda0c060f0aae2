"""A running job's progress. Writing it to the ledger is also how the driver keeps its lease."""

import math
import time
from collections.abc import Callable

from trainer.jobs.ledger import Ledger
from trainer.jobs.pruning import ranked
from trainer.jobs.records import Job
from trainer.publishing.release import TrialRecord
from trainer.recipes.rows import Rows
from trainer.spec import JobSpec

SAVE_SECONDS = 0.5
MAX_MESSAGE = 500


class Interrupted(Exception):
    """The job is no longer this driver's: it was cancelled or taken over, or we are stopping."""


class Progress:
    def __init__(
        self, job: Job, spec: JobSpec, ledger: Ledger, watch: Callable[["Progress"], None]
    ) -> None:
        self.spec = spec
        self.message = "Reading the data"
        self.trials = {trial.number: trial for trial in ledger.trials(job.id)}
        self.best = next(iter(ranked(list(self.trials.values()))), None)
        self.jobs_running = 1
        self._job = job
        self._ledger = ledger
        self._watch = watch
        self._earlier_seconds = job.search_seconds
        self._searching_since: float | None = None
        self._starts = job.starts_without_progress
        self._saved_at = -math.inf

    @property
    def search_seconds(self) -> float:
        since = self._searching_since
        return self._earlier_seconds + (0 if since is None else time.monotonic() - since)

    @property
    def is_out_of_time(self) -> bool:
        return self.search_seconds >= (self.spec.max_seconds or math.inf)

    @property
    def seconds_left(self) -> float | None:
        """Of the search, at its pace so far."""
        if self._searching_since is None or not self.trials:
            return None
        spent, done = self.search_seconds, len(self.trials)
        allowed = (self.spec.max_seconds or math.inf) - spent
        return max(0, min(spent / done * (self.spec.max_trials - done), allowed))

    def start_clock(self) -> None:
        self._searching_since = time.monotonic()

    def stop_clock(self) -> None:
        self._earlier_seconds, self._searching_since = self.search_seconds, None

    def say(self, message: str) -> None:
        self.message = message[:MAX_MESSAGE]
        self._watch(self)

    def note_rows(self, rows: Rows | None) -> None:
        if rows is not None and self.spec.rows is None:
            self.spec.rows = rows
            stored = self._job.spec | {"rows": rows.model_dump(mode="json")}
            self._ledger.renew(self.spec.id, str(self._job.driver), spec=stored)

    def record(self, trial: TrialRecord) -> None:
        self._ledger.record(self.spec.id, trial)
        self.trials[trial.number] = trial
        self.best = next(iter(ranked([trial, self.best or trial])), None)
        self._starts = 0

    def save(self, *, at_once: bool = False) -> None:
        if not at_once and time.monotonic() < self._saved_at + SAVE_SECONDS:
            return
        self._saved_at = time.monotonic()
        is_ours = self._ledger.renew(
            self.spec.id,
            str(self._job.driver),
            message=self.message,
            trials_done=len(self.trials),
            search_seconds=self.search_seconds,
            seconds_left=self.seconds_left,
            best=self.best and self.best.model_dump(),
            starts_without_progress=self._starts,
        )
        if not is_ours:
            raise Interrupted
        self.jobs_running = max(1, self._ledger.count_open(Job.lease_until > time.time()))
        self._watch(self)
