"""The trainer's threads that drive queued jobs, several at once, and resume orphaned ones."""

import contextlib
import logging
import threading
from collections.abc import Iterator

from core.errors import Problem
from core.store import ModelStore
from trainer.execution.workspace import sweep_scratch
from trainer.jobs.driver import drive
from trainer.jobs.ledger import Ledger
from trainer.jobs.owners import record_owners
from trainer.jobs.progress import Interrupted, Progress
from trainer.jobs.records import Job
from trainer.settings import TrainerSettings
from trainer.spec import new_id

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, ledger: Ledger, settings: TrainerSettings) -> None:
        self._ledger = ledger
        self._settings = settings
        self._woken = threading.Event()
        self._drivers: list[threading.Thread] = []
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
            for driver in self._drivers:
                driver.join(self._settings.lease_seconds)

    def wake(self) -> None:
        self._woken.set()

    def _work(self) -> None:
        with _logging_errors("Old scratch files could not be cleared"):
            sweep_scratch(self._settings)
        with _logging_errors("The owners of older versions could not be recorded"):
            record_owners(self._ledger, ModelStore.from_settings(self._settings))
        while not self._is_stopping:
            self._woken.clear()
            with _logging_errors("The next job could not be started"):
                if job := self._ledger.claim_next(new_id()):
                    driver = threading.Thread(target=self._drive, args=[job], daemon=True)
                    driver.start()
                    self._drivers = [*filter(threading.Thread.is_alive, self._drivers), driver]
                    continue
            self._woken.wait(self._settings.lease_seconds / 3)

    def _drive(self, job: Job) -> None:
        log.info("Driving job %s", job.id)
        with _logging_errors("A job's driver failed; it will resume when its lease ends"):
            drive(job, self._ledger, self._settings, self._stop_if_asked)
        self.wake()

    def _stop_if_asked(self, _: Progress) -> None:
        if self._is_stopping:
            raise Interrupted


@contextlib.contextmanager
def _logging_errors(message: str) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        log.error("%s. %s", message, problem)
    except Exception:
        log.exception(message)
