"""The process that runs one job's tasks. It ends with its parent, or when the job does."""

import contextlib
import logging
import os
import select
import signal
import sys
import threading
from multiprocessing.connection import Connection

from threadpoolctl import threadpool_limits

from core.logs import JsonFormatter
from trainer.execution.process import thread_variables
from trainer.execution.steps import Steps
from trainer.execution.tasks import Event, Task
from trainer.execution.workspace import Workspace, sweep_scratch
from trainer.jobs.spec import JobSpec
from trainer.settings import TrainerSettings

WATCH_SECONDS = 2


def main(descriptor: int, job_id: str, cores: int) -> None:
    settings = TrainerSettings()
    os.set_inheritable(descriptor, False)
    parent = Connection(descriptor)
    threading.Thread(target=_watch, args=[Workspace(settings, job_id)], daemon=True).start()
    sweep_scratch(settings)

    def send(event: Event) -> None:
        parent.send_bytes(event.model_dump_json().encode())

    steps = None
    with contextlib.suppress(EOFError):
        while True:
            task = Task.model_validate_json(parent.recv_bytes())
            if steps is None:
                _configure_logging(task.job)
                steps = Steps(task.job, settings, send)
            # Trials get the same threads on any machine, as the count can change a float's sum.
            _use_threads(settings.trial_threads if task.step == "trial" else cores)
            send(Event(task=task.id, outcome=steps.run(task)))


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
    # The parent never writes to standard input, so it becomes readable only when the parent ends.
    while not select.select([sys.stdin], [], [], WATCH_SECONDS)[0]:
        with contextlib.suppress(Exception):  # An unreachable store is no reason to stop.
            if not workspace.is_open():
                workspace.close()
                break
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
    except BaseException:
        # An orderly exit closes the connection first. The parent then kills this process, and
        # would report that kill in the place of the crash.
        logging.getLogger(__name__).exception("A task's process failed")
        os._exit(1)
