"""Runs tasks in a child process, so that one which hangs or crashes takes nothing else with it."""

import time
from collections.abc import Callable

from core.children.process import Child, ChildStopped
from core.cpu import usable_cores
from core.departure import CallerLeft
from trainer.execution.child import serve_tasks, thread_variables
from trainer.execution.tasks import Event, Task, TaskOutcome
from trainer.settings import TrainerSettings


class TaskProcess:
    """One task at a time. The child stays for the job's next task, with the data loaded."""

    def __init__(self, settings: TrainerSettings) -> None:
        self._settings = settings
        self._child: Child | None = None
        self._job_id = ""

    def run(
        self, task: Task, tell: Callable[[Event], None], is_wanted: Callable[[], bool]
    ) -> TaskOutcome | None:
        """Passes lines of progress to `tell`. Gives None if the task ceased to be wanted."""
        child = self._child_for(task.job.id)
        limit = self._settings.check_seconds if task.step == "check" else self._settings.fit_seconds
        deadline = time.monotonic() + limit
        child.send(task)
        try:
            while True:
                event: Event = child.receive(deadline - time.monotonic(), is_wanted)
                if event.outcome is not None:
                    return event.outcome
                if event.timed:
                    limit = task.job.trial_seconds
                    deadline = time.monotonic() + limit
                else:
                    tell(event)
        except CallerLeft:
            return None
        except ChildStopped as stop:
            if stop.reason == "time":
                return TaskOutcome.failed("timed_out", f"The {task.step} took over {limit:g} s.")
            return TaskOutcome.lost(f"The {task.step}'s process died with status {stop.status}.")

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.close()

    def _child_for(self, job_id: str) -> Child:
        if self._child is None or self._job_id != job_id or not self._child.is_alive:
            self.close()
            self._job_id = job_id
            self._child = Child(
                serve_tasks,
                job_id,
                usable_cores(),
                nice=self._settings.training_nice,
                environment=thread_variables(self._settings.trial_threads),
            )
        return self._child
