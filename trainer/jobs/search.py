"""A job's search. After a crash the seeded optimiser is replayed over the trials in the ledger."""

import contextlib
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import count

from core.errors import Problem
from trainer.execution.tasks import Executor, Task, TaskOutcome
from trainer.jobs import pruning
from trainer.jobs.progress import SAVE_SECONDS, Progress
from trainer.publishing.release import TrialRecord
from trainer.search import Params, Study

MAX_ATTEMPTS = 3
MAX_WARM_PROCESSES = 4


class Search:
    def __init__(self, progress: Progress, executor: Executor) -> None:
        self._progress = progress
        self._executor = executor
        self._spec = progress.spec
        self._recipe = progress.spec.build_recipe()

    def find_winner(self) -> Params:
        progress = self._progress
        if self._spec.max_trials > len(progress.trials) and not progress.is_out_of_time:
            # While one process prepares the folds, others can start up and read the data.
            readers = range(
                1, min(self._spec.max_trials, self._spec.population, MAX_WARM_PROCESSES)
            )
            warm_up = [Task(job=self._spec, step="check", number=number) for number in readers]
            self.run_essential(Task(job=self._spec, step="prepare"), beside=warm_up)
            progress.start_clock()
            self._run_phases()
            progress.stop_clock()
            progress.save(at_once=True)
        if progress.best is not None:
            return progress.best.params
        if progress.trials:
            cause = progress.trials[min(progress.trials)].error
            raise Problem(422, "all_trials_failed", f"Every trial failed. The first: {cause}")
        return self._spec.complete(self._recipe, {})

    def run_essential(self, task: Task, beside: Sequence[Task] = ()) -> TaskOutcome:
        """Run a task that the job cannot do without. Those `beside` it are not waited for."""
        outcome = next(outcome for ended, outcome, _ in self._run([task, *beside]) if ended is task)
        outcome.raise_problem()
        self._progress.note_rows(outcome.rows)
        return outcome

    def _run_phases(self) -> None:
        study, done = self._study(), self._progress.trials
        finished: list[TrialRecord] = []
        for phase in count(1):
            asked = dict(enumerate(self._ask(study), start=len(finished) + 1))
            if not asked:
                return
            if any(done[number].params != asked[number] for number in done.keys() & asked):
                raise Problem(409, "recipe_changed", "The recipe changed while the job waited.")
            cutoffs = pruning.cutoffs(finished) if self._spec.prune else []
            tasks = [
                Task(job=self._spec, step="trial", number=number, params=params, cutoffs=cutoffs)
                for number, params in asked.items()
                if number not in done
            ]
            self._progress.say(f"Searching, phase {phase}")
            for task, outcome, attempts in self._run(tasks, is_timed=True):
                if outcome.problem and outcome.problem.code == "disk_full":
                    outcome.raise_problem()  # No fault of the trial's: a resumed job runs it.
                self._progress.record(_record(task, phase, outcome, attempts))
            if self._progress.is_out_of_time:
                return
            study.tell([pruning.loss_for_optimizer(done[number], finished) for number in asked])
            finished += [done[number] for number in asked]

    def _ask(self, study: Study) -> list[Params]:
        """Keeps the lease meanwhile, as TPE can think about a large phase for longer than that."""
        with ThreadPoolExecutor(1) as thread:
            asking = thread.submit(study.ask)
            while wait([asking], SAVE_SECONDS).not_done:
                self._progress.save()
        return asking.result()

    def _study(self) -> Study:
        study = partial(
            Study,
            self._spec.space(self._recipe),
            optimizer=self._spec.optimizer,
            max_trials=self._spec.max_trials,
            seed=self._spec.seed,
            population=self._spec.population,
            canonical=partial(self._spec.complete, self._recipe),
        )
        with contextlib.suppress(KeyError, ValueError):  # The defaults may lie outside the space.
            return study(start=self._recipe.defaults())
        return study()

    def _run(
        self, tasks: list[Task], *, is_timed: bool = False
    ) -> Iterator[tuple[Task, TaskOutcome, int]]:
        """Yield each task as it ends, with its outcome and the attempts that it took."""
        waiting = deque(tasks)
        pending: dict[str, Task] = {}
        attempts = Counter(task.id for task in tasks)
        self._progress.save()
        while waiting or pending:
            if is_timed and self._progress.is_out_of_time:
                self._executor.abandon()
                return
            # Tasks wait here and not in a queue, where they would stand before other jobs' tasks.
            share = self._executor.share(self._progress.jobs_running)
            while waiting and len(pending) < share:
                task = waiting.popleft()
                pending[task.id] = task
                self._executor.submit(task)
            event = self._executor.next_event(SAVE_SECONDS)
            if event is not None and event.outcome is None:
                self._progress.say(event.message or "")
            elif event is not None and event.outcome is not None and event.task in pending:
                task = pending.pop(event.task)
                if event.outcome.status == "lost" and attempts[task.id] < MAX_ATTEMPTS:
                    attempts[task.id] += 1
                    waiting.appendleft(task)
                else:
                    yield task, event.outcome, attempts[task.id]
            self._progress.save()


def _record(task: Task, phase: int, outcome: TaskOutcome, attempts: int) -> TrialRecord:
    return TrialRecord(
        number=task.number,
        phase=phase,
        params=task.params,
        state="failed" if outcome.status == "lost" else outcome.status,
        losses=outcome.losses,
        attempts=attempts,
        seconds=round(outcome.seconds, 3),
        error=outcome.problem.detail if outcome.problem else None,
    )
