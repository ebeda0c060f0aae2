"""Gives each analysis its own process: it cannot stall `/score`, and no data outlives it."""

import contextlib
import logging
import multiprocessing
import os
import time
from collections.abc import Generator
from functools import partial
from multiprocessing.connection import Connection
from typing import BinaryIO

from core.errors import Problem, internal_error
from core.workers import IsCancelled, Workers
from services.depression_phq9.cohort.child import analyse_upload
from services.depression_phq9.cohort.options import CohortOptions

RUNNING_AT_ONCE = 2
MOST_WAITING = 32
TIME_LIMIT_SECONDS = 240
POLL_SECONDS = 0.1

log = logging.getLogger(__name__)


class CohortRunner:
    def __init__(self) -> None:
        self._workers = Workers("cohorts", threads=RUNNING_AT_ONCE, capacity=MOST_WAITING)
        # The first upload starts a server that does the slow imports once, and never sees data.
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload(
            [f"{__package__}.{module}" for module in ("child", "output", "analysis", "report")]
        )
        os.environ["PYTHONSAFEPATH"] = "1"  # It must not import from the working directory.

    async def run(self, file: BinaryIO, options: CohortOptions) -> str:
        [body] = [one async for one in self._workers.stream(partial(self._in_child, file, options))]
        return body

    def _in_child(
        self, file: BinaryIO, options: CohortOptions, is_cancelled: IsCancelled
    ) -> Generator[str, None, None]:
        descriptor = file.fileno()  # Moves an upload that was in memory to its unlinked file.
        file.flush()
        outcomes, sender = self._processes.Pipe(duplex=False)
        # A Connection is how multiprocessing hands a descriptor to its child.
        with sender, Connection(os.dup(descriptor)) as upload:
            child = self._processes.Process(
                target=analyse_upload, args=(upload, options, sender), daemon=True
            )
            child.start()
        outcome: str | Exception = ChildProcessError("It ended without a result.")
        try:
            deadline = time.monotonic() + TIME_LIMIT_SECONDS
            while not outcomes.poll(POLL_SECONDS):
                if is_cancelled():
                    return
                if time.monotonic() > deadline:
                    raise _too_slow()
            with contextlib.suppress(EOFError):
                outcome = outcomes.recv()
        finally:
            outcomes.close()
            child.kill()
            child.join()
        if isinstance(outcome, Problem):
            raise outcome
        if isinstance(outcome, Exception):
            log.error("A cohort analysis failed. %s", outcome)
            raise internal_error()
        yield outcome


def _too_slow() -> Problem:
    detail = f"The analysis took over {TIME_LIMIT_SECONDS} s. `quartet cohort` has no limit."
    return Problem(413, "file_too_large", detail, "/file")
