"""The trainer's thread that drives queued jobs, one at a time, and resumes orphaned ones."""

import contextlib
import logging
import threading
from collections.abc import Iterator

from trainer.execution.workspace import sweep_scratch
from trainer.jobs.driver import drive
from trainer.jobs.ledger import Ledger
from trainer.jobs.progress import Interrupted, Progress
from trainer.jobs.spec import new_id
from trainer.settings import TrainerSettings

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, ledger: Ledger, settings: TrainerSettings) -> None:
        self._ledger = ledger
        self._settings = settings
        self._woken = threading.Event()
        self._is_stopping = False

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._work, name="scheduler", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._is_stopping = True
            self.wake()
            thread.join(self._settings.lease_seconds)

    def wake(self) -> None:
        self._woken.set()

    def _work(self) -> None:
        with _logging_errors("Old scratch files could not be cleared"):
            sweep_scratch(self._settings)
        while not self._is_stopping:
            self._woken.clear()
            with _logging_errors("A job's driver failed; it will resume when its lease ends"):
                if job := self._ledger.claim_next(new_id()):
                    log.info("Driving job %s", job.id)
                    drive(job, self._ledger, self._settings, self._stop_if_asked)
                    continue
            self._woken.wait(self._settings.lease_seconds / 3)

    def _stop_if_asked(self, _: Progress) -> None:
        if self._is_stopping:
            raise Interrupted


@contextlib.contextmanager
def _logging_errors(message: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception(message)
