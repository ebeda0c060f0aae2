"""The local process pool, for when there is no Redis."""

import logging
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

from trainer.execution.process import TaskProcess
from trainer.execution.tasks import Event, Task, TaskOutcome
from trainer.settings import TrainerSettings

log = logging.getLogger(__name__)


class LocalPool:
    def __init__(self, settings: TrainerSettings) -> None:
        self._settings = settings
        self._size = settings.parallel_trials()
        self._idle: list[TaskProcess] = []  # The last used has the most data loaded.
        self._busy = 0
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(self._size, thread_name_prefix="task")
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._abandoned = threading.Event()

    def share(self, jobs: int) -> int:
        share = max(1, self._size // jobs)
        self._keep_processes(share)
        return share

    def submit(self, task: Task) -> None:
        self._threads.submit(self._run, task, self._abandoned)

    def next_event(self, timeout: float) -> Event | None:
        try:
            return self._events.get(timeout=timeout)
        except queue.Empty:
            return None

    def abandon(self) -> None:
        self._abandoned.set()
        self._abandoned = threading.Event()

    def close(self) -> None:
        self.abandon()
        self._threads.shutdown()
        self._keep_processes(0)

    def _keep_processes(self, count: int) -> None:
        """An idle process holds a copy of the data."""
        with self._lock:
            while self._idle and len(self._idle) + self._busy > count:
                self._idle.pop(0).close()

    def _run(self, task: Task, abandoned: threading.Event) -> None:
        if abandoned.is_set():
            return
        with self._lock:
            process = self._idle.pop() if self._idle else TaskProcess(self._settings)
            self._busy += 1
        try:
            outcome = process.run(task, self._events.put, lambda: not abandoned.is_set())
        except Exception:
            log.exception("%s could not be run", task.id)
            process.close()
            outcome = TaskOutcome.lost(
                f"The {task.step} could not be run; the log has the details."
            )
        with self._lock:
            self._idle.append(process)
            self._busy -= 1
        if outcome is not None:
            self._events.put(Event(task=task.id, outcome=outcome))
