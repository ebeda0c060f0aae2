"""The driver's side of Celery.

Redis only carries messages, and may lose them all. A worker renews a short lease on its task and
saves the outcome in the store. A task with no lease, no outcome and no place in the queue is sent
again, so nothing depends on Celery's own redelivery.
"""

import contextlib
import math
import ssl
import time
from dataclasses import dataclass, field

from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from trainer.execution.tasks import Event, Task, TaskOutcome
from trainer.execution.workspace import Workspace
from trainer.settings import TrainerSettings

QUEUE = "quartet.training"
WORKERS = "quartet:training:workers"  # The set of their `slots_key`s.
TASK_NAME = "quartet.run_task"
KEY_SECONDS = 24 * 3600
REDIS_TIMEOUT_SECONDS = 5
AUDIT_SECONDS = 1
NO_WORKER = "Waiting for a worker. `quartet worker` starts one."
WORKING = "Running on the workers"


def lease_key(task: Task) -> str:
    return f"quartet:training:lease:{task.id}"


def abandoned_key(task: Task) -> str:
    return f"quartet:training:abandoned:{task.id}"


def slots_key(worker: str) -> str:
    return f"quartet:training:slots:{worker}"


def events_key(job_id: str) -> str:
    return f"quartet:training:events:{job_id}"


def connect(settings: TrainerSettings) -> Redis:
    return Redis.from_url(
        str(settings.redis_url),
        decode_responses=True,
        socket_timeout=REDIS_TIMEOUT_SECONDS,
        socket_connect_timeout=REDIS_TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 1),
    )


def create_celery(settings: TrainerSettings) -> Celery:
    app = Celery("quartet", broker=settings.redis_url, set_as_current=False)
    app.conf.update(
        task_default_queue=QUEUE,
        task_serializer="json",
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
        # A busy worker must not hold tasks that an idle one could run. Late acknowledgement with
        # a prefetch limit would do that too, but one that fails while Redis is away uses up the
        # limit for good, and the worker never takes another task.
        worker_disable_prefetch=True,
        worker_prefetch_multiplier=0,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": REDIS_TIMEOUT_SECONDS},
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
    )
    if str(settings.redis_url).lower().startswith("rediss:"):
        # Celery would accept any certificate. `ssl_*` parameters in the URL take the place of this.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return app


@dataclass
class _Sent:
    task: Task
    is_delivered: bool = False
    has_started: bool = False
    last_seen: float = field(default_factory=time.monotonic)


class CeleryExecutor:
    def __init__(self, settings: TrainerSettings, job_id: str) -> None:
        self._celery = create_celery(settings)
        self._celery.conf.broker_transport_options |= {"max_retries": 0}
        self._redis = connect(settings)
        self._workspace = Workspace(settings, job_id)
        self._events = events_key(job_id)
        self._patience = settings.lease_seconds
        self._status = WORKING
        self._sent: dict[str, _Sent] = {}
        self._audited_at = -math.inf
        self._last_work = time.monotonic()
        self._slots = 0

    def share(self, jobs: int) -> int:
        return max(1, self._slots // jobs)

    def submit(self, task: Task) -> None:
        sent = self._sent[task.id] = _Sent(task)
        with contextlib.suppress(RedisError, OperationalError):  # The audit will send it.
            self._send(sent)

    def next_event(self, timeout: float) -> Event | None:
        if not self._sent:
            return None
        try:
            event = self._audit() or self._receive(timeout)
        except (RedisError, OperationalError):
            for sent in self._sent.values():
                sent.last_seen = time.monotonic()  # Workers need time to renew their leases.
            time.sleep(timeout)
            return self._announce("Waiting for Redis.")
        if event is not None and event.outcome is not None:
            self._sent.pop(event.task, None)
        return event

    def abandon(self) -> None:
        with contextlib.suppress(RedisError):  # Workers also stop when the workspace closes.
            for sent in self._sent.values():
                self._redis.set(abandoned_key(sent.task), 1, ex=KEY_SECONDS)
        self._sent.clear()

    def close(self) -> None:
        self._celery.close()
        self._redis.close()

    def _send(self, sent: _Sent) -> None:
        self._redis.delete(abandoned_key(sent.task))
        self._celery.send_task(TASK_NAME, [sent.task.model_dump_json()], task_id=sent.task.id)
        sent.is_delivered, sent.last_seen = True, time.monotonic()

    def _receive(self, timeout: float) -> Event | None:
        popped = self._redis.blpop([self._events], timeout)
        if popped is None:
            return None
        self._last_work = time.monotonic()
        return Event.model_validate_json(popped[1])

    def _audit(self) -> Event | None:
        """Look for tasks that a dead worker or an emptied Redis has lost."""
        now = time.monotonic()
        if now < self._audited_at + AUDIT_SECONDS:
            return None
        self._count_slots()
        queued = "".join(map(str, self._redis.lrange(QUEUE, 0, -1)))
        leases = self._redis.mget([lease_key(sent.task) for sent in self._sent.values()])
        for sent, lease in zip(self._sent.values(), leases, strict=True):
            if lease is not None:
                sent.has_started, sent.last_seen, self._last_work = True, now, now
            elif f'"{sent.task.id}"' in queued:
                sent.last_seen = now
            elif not sent.is_delivered or now > sent.last_seen + self._patience:
                outcome = self._workspace.saved(sent.task)
                if outcome is None and sent.has_started:
                    outcome = TaskOutcome.lost(f"The {sent.task.step}'s worker was lost.")
                if outcome is not None:
                    return Event(task=sent.task.id, outcome=outcome)
                self._send(sent)
        self._audited_at = now
        return self._announce(NO_WORKER if now > self._last_work + self._patience else WORKING)

    def _count_slots(self) -> None:
        keys = list(self._redis.smembers(WORKERS))
        slots = self._redis.mget(keys)
        self._slots = sum(int(count or 0) for count in slots)
        if gone := [key for key, count in zip(keys, slots, strict=True) if count is None]:
            self._redis.srem(WORKERS, *gone)

    def _announce(self, status: str) -> Event | None:
        if status == self._status:
            return None
        self._status = status
        return Event(task=next(reversed(self._sent)), message=status)
