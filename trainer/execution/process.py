"""Runs tasks in a child process, so that one which hangs or crashes takes nothing else with it."""

import contextlib
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from core.cpu import usable_cores
from trainer.execution.tasks import Event, Outcome, Task
from trainer.settings import TrainerSettings

POLL_SECONDS = 0.25
STANDARD_ERROR = 2


def thread_variables(count: int) -> dict[str, str]:
    names = ("QUARTET_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    return dict.fromkeys(names, str(count))


class _Child:
    def __init__(self, job_id: str, settings: TrainerSettings) -> None:
        self.job_id = job_id
        self.connection: Connection
        self.connection, theirs = Pipe()
        with theirs:
            arguments = [str(theirs.fileno()), job_id, str(usable_cores())]
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "trainer.execution.child", *arguments],
                env=os.environ | thread_variables(settings.trial_threads),
                stdin=subprocess.PIPE,
                stdout=STANDARD_ERROR,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )
        nice = os.getpriority(os.PRIO_PROCESS, 0) + settings.training_nice
        os.setpriority(os.PRIO_PGRP, self.process.pid, nice)

    def kill(self) -> int:
        with self.process, self.connection, contextlib.suppress(ProcessLookupError):
            if self.process.returncode is None:  # Once reaped, its id may be another process's.
                os.killpg(self.process.pid, signal.SIGKILL)
        return self.process.returncode


class TaskProcess:
    """One task at a time. The child stays for the job's next task, with the data loaded."""

    def __init__(self, settings: TrainerSettings) -> None:
        self._settings = settings
        self._child: _Child | None = None

    def run(
        self, task: Task, tell: Callable[[Event], None], is_wanted: Callable[[], bool]
    ) -> Outcome | None:
        """Passes lines of progress to `tell`. Gives None if the task ceased to be wanted."""
        child = self._child_for(task.job.id)
        limit = self._settings.check_seconds if task.step == "check" else task.job.trial_seconds
        deadline = math.inf
        try:
            child.connection.send_bytes(task.model_dump_json().encode())
            while is_wanted():
                if child.connection.poll(POLL_SECONDS):
                    event = Event.model_validate_json(child.connection.recv_bytes())
                    if event.outcome is not None:
                        return event.outcome
                    if event.timed:
                        deadline = time.monotonic() + limit
                    else:
                        tell(event)
                if time.monotonic() > deadline:
                    self.close()
                    return Outcome.failed("timed_out", f"The {task.step} took over {limit:g} s.")
        except (EOFError, ConnectionError):
            self._child = None
            return Outcome.lost(f"The {task.step}'s process died with status {child.kill()}.")
        self.close()
        return None

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.kill()

    def _child_for(self, job_id: str) -> _Child:
        if self._child and (self._child.job_id != job_id or self._child.process.poll() is not None):
            self.close()
        self._child = self._child or _Child(job_id, self._settings)
        return self._child
