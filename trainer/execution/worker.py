"""The worker's side of Celery: it takes a task, runs it in a child process, and reports."""

import contextlib
import logging
import os
import socket
import threading
import time
from functools import cache

from celery.signals import worker_ready
from redis import Redis, RedisError

from core.refusal import Refusal
from core.storage import Storage
from trainer.execution import broker
from trainer.execution.process import TaskProcess
from trainer.execution.tasks import Event, Task
from trainer.execution.workspace import Workspace, sweep_scratch
from trainer.settings import TrainerSettings

RENEW_SECONDS = 0.5

log = logging.getLogger(__name__)


class Lease:
    """Says in Redis that this worker is running a task. The task goes on while Redis is away."""

    def __init__(self, redis: Redis, task: Task, seconds: float) -> None:
        self._redis = redis
        self._task = task
        self._key = broker.lease_key(task)
        self._milliseconds = round(seconds * 1000)
        self._renew_at = 0.0

    def take(self) -> bool:
        """False if another worker is running the task."""
        return bool(self._redis.set(self._key, 1, px=self._milliseconds, nx=True))

    def renew(self) -> bool:
        """False if the driver has abandoned the task."""
        if time.monotonic() >= self._renew_at:
            with contextlib.suppress(RedisError):
                if self._redis.exists(broker.abandoned_key(self._task)):
                    return False
                self._redis.set(self._key, 1, px=self._milliseconds)
            self._renew_at = time.monotonic() + RENEW_SECONDS
        return True

    def release(self) -> None:
        with contextlib.suppress(RedisError):
            self._redis.delete(self._key)

    def tell(self, event: Event) -> None:
        key = broker.events_key(self._task.job.id)
        with contextlib.suppress(RedisError):  # The driver then finds the outcome in the store.
            self._redis.rpush(key, event.model_dump_json())
            self._redis.expire(key, broker.KEY_SECONDS)


@cache
def _resources() -> tuple[TrainerSettings, Redis, TaskProcess]:
    """Made on first use, which is after Celery has forked."""
    settings = TrainerSettings()
    return settings, broker.connect(settings), TaskProcess(settings)


def run_task(text: str) -> None:
    settings, redis, process = _resources()
    task = Task.model_validate_json(text)
    lease = Lease(redis, task, settings.lease_seconds)
    if not Workspace(settings, task.job.id).is_open():
        log.info("Skipping %s: its job has ended, or is not in this worker's store", task.id)
        sweep_scratch(settings)
    elif not redis.exists(broker.abandoned_key(task)) and lease.take():
        try:
            outcome = process.run(task, lease.tell, lease.renew)
        finally:
            lease.release()
        if outcome is None:
            sweep_scratch(settings)
        else:
            lease.tell(Event(task=task.id, outcome=outcome))


def check_worker(settings: TrainerSettings) -> None:
    """Raises unless a worker with these settings can reach Redis and the store."""
    try:
        broker.connect(settings).ping()
    except RedisError as error:
        raise Refusal(f"Redis does not answer ({type(error).__name__}).") from error
    Storage.from_settings(settings).children("jobs")


def _offer_slots(settings: TrainerSettings, worker: str, count: int) -> None:
    """Drivers divide the workers' slots among the running jobs."""
    redis, key = broker.connect(settings), broker.slots_key(worker)
    while True:
        with contextlib.suppress(RedisError):
            redis.set(key, count, px=round(settings.lease_seconds * 1000))
            redis.sadd(broker.WORKERS, key)
        time.sleep(settings.lease_seconds / 4)


def run_worker(settings: TrainerSettings, concurrency: int) -> int:
    """Serve tasks until stopped, and give the exit status."""
    app = broker.create_celery(settings)
    app.task(name=broker.TASK_NAME)(run_task)
    name = f"quartet-{os.getpid()}@{socket.gethostname()}"
    offer = threading.Thread(target=_offer_slots, args=[settings, name, concurrency], daemon=True)
    worker_ready.connect(lambda **_: offer.start(), weak=False)  # After the pool has forked.
    worker = app.Worker(
        hostname=name,
        concurrency=concurrency,
        loglevel=settings.log_level,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    )
    worker.start()
    return int(worker.exitcode or 0)
