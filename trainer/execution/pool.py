"""The local process pool, for when there is no Redis."""

import logging
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

from trainer.execution.process import TaskProcess
from trainer.execution.tasks import Event, Outcome, Task
from trainer.settings import TrainerSettings

log = logging.getLogger(__name__)


class LocalPool:
    def __init__(self, settings: TrainerSettings) -> None:
        size = settings.parallel_trials()
        self._processes = [TaskProcess(settings) for _ in range(size)]
        self._idle: queue.LifoQueue[TaskProcess] = queue.LifoQueue()  # Last used: data loaded.
        for process in self._processes:
            self._idle.put(process)
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="task")
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._abandoned = threading.Event()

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
        for process in self._processes:
            process.close()

    def _run(self, task: Task, abandoned: threading.Event) -> None:
        if abandoned.is_set():
            return
        process = self._idle.get()
        try:
            outcome = process.run(task, self._events.put, lambda: not abandoned.is_set())
        except Exception:
            log.exception("%s could not be run", task.id)
            process.close()
            outcome = Outcome.lost(f"The {task.step} could not be run; the log has the details.")
        self._idle.put(process)
        if outcome is not None:
            self._events.put(Event(task=task.id, outcome=outcome))
