"""The process that runs one job's tasks. It ends with its parent, or when the job does."""

import contextlib
import logging
import os
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection

from threadpoolctl import threadpool_limits

from core.logs import JsonFormatter
from trainer.execution.steps import Steps
from trainer.execution.tasks import Event, Task
from trainer.execution.workspace import Workspace, sweep_scratch
from trainer.settings import TrainerSettings
from trainer.spec import JobSpec

WATCH_SECONDS = 2


def thread_variables(count: int) -> dict[str, str]:
    names = ("QUARTET_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    return dict.fromkeys(names, str(count))


def serve_tasks(parent: Connection, job_id: str, cores: int) -> None:
    settings = TrainerSettings()
    threading.Thread(target=_watch, args=[Workspace(settings, job_id)], daemon=True).start()
    sweep_scratch(settings)
    task: Task = parent.recv()
    _configure_logging(task.job)
    steps = Steps(task.job, settings, parent.send)
    while True:
        # Trials get the same threads on any machine, as the count can change a float's sum.
        _use_threads(settings.trial_threads if task.step == "trial" else cores)
        parent.send(Event(task=task.id, outcome=steps.run(task)))
        task = parent.recv()


def _configure_logging(job: JobSpec) -> None:
    handler = logging.StreamHandler()
    # An exception's message can quote the data. Only a user at their own terminal sees it.
    if any(file.stored for file in job.data):
        handler.setFormatter(JsonFormatter("training"))
    logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[handler])


def _use_threads(count: int) -> None:
    if os.environ["QUARTET_THREADS"] != str(count):
        os.environ.update(thread_variables(count))  # For libraries yet to be imported.
        threadpool_limits(count)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(count)


def _watch(workspace: Workspace) -> None:
    while True:
        time.sleep(WATCH_SECONDS)
        with contextlib.suppress(Exception):  # An unreachable store is no reason to stop.
            if not workspace.is_open():
                workspace.close()
                os.killpg(0, signal.SIGKILL)
