"""Gives each analysis its own process: it cannot stall `/score`, and no data outlives it."""

import asyncio
import logging
import os
import sys
from typing import BinaryIO

from core.errors import Problem, ProblemDocument, internal_error
from services.depression_phq9.cohort.options import CohortOptions

OPTIONS_VARIABLE = "PHQ9_COHORT_OPTIONS"  # Not an argument, which other users could read.
REFUSED = 3
RUNNING_AT_ONCE = 2
MOST_WAITING = 14
TIME_LIMIT_SECONDS = 240

log = logging.getLogger(__name__)


class CohortRunner:
    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(RUNNING_AT_ONCE)
        self._admitted = 0

    async def run(self, file: BinaryIO, options: CohortOptions) -> bytes:
        if self._admitted >= RUNNING_AT_ONCE + MOST_WAITING:
            raise Problem(503, "overloaded", "Too many cohorts are waiting.", retry_after=10)
        self._admitted += 1
        try:
            async with self._turns, asyncio.timeout(TIME_LIMIT_SECONDS):
                return await _in_child(file, options)
        except TimeoutError:
            detail = (
                f"The analysis took over {TIME_LIMIT_SECONDS} s. `quartet cohort` has no limit."
            )
            raise Problem(413, "file_too_large", detail, "/file") from None
        finally:
            self._admitted -= 1


async def _in_child(file: BinaryIO, options: CohortOptions) -> bytes:
    descriptor = file.fileno()  # Moves an upload that was in memory to its unlinked file.
    file.flush()
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", f"{__package__}.child"),
        stdin=descriptor,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=os.environ | {OPTIONS_VARIABLE: options.model_dump_json(), "OMP_NUM_THREADS": "1"},
    )
    try:
        output, _ = await child.communicate()
    finally:
        if child.returncode is None:
            child.kill()
    if child.returncode == REFUSED:
        found = ProblemDocument.model_validate_json(output)
        raise Problem(
            found.status, found.code, found.detail, errors=found.errors, extra=found.model_extra
        )
    if child.returncode:
        where = output.decode() if child.returncode == 1 else ""
        log.error("A cohort analysis ended with status %s. %s", child.returncode, where)
        raise internal_error()
    return output
