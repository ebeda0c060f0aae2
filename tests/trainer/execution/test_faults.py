"""Real Redis, real workers and a real trainer, each killed in the middle of a job."""

import contextlib
import json
import signal
import subprocess
from collections import Counter

import psutil
import pytest
from redis import Redis

from tests.support.processes import QUARTET, free_port, redis_server, running, wait_for
from tests.support.toy_recipe import logged, write_line_data
from tests.support.training import TOY, finish, running_trainer, start, trials, upload

SEARCH = {"max_trials": 24, "seed": 5, "optimizer": "aooa", "population": 6}
HOLD_AFTER = 9


class Cluster(contextlib.ExitStack):
    """Each worker has a home of its own, so the store is all that they share."""

    def __init__(self, folder, redis=True):
        super().__init__()
        self.folder, self.log, self.hold = folder, folder / "log", folder / "hold"
        self.redis_port = free_port()
        self.workers = []
        self.stderr = self.enter_context((folder / "stderr").open("ab"))
        self.env = {
            "QUARTET_HOME": str(folder / "home"),
            "QUARTET_STORE_URL": str(folder / "store"),
            "QUARTET_REDIS_URL": f"redis://127.0.0.1:{self.redis_port}" if redis else "",
            "QUARTET_LEASE_SECONDS": "5",
            "QUARTET_TRIAL_PROCESSES": "2",
            "TOY_LOG": str(self.log),
            "TOY_HOLD": str(self.hold),
            "TOY_HOLD_AFTER": str(HOLD_AFTER),
        }

    def start_redis(self):
        self.redis = self.enter_context(redis_server(self.redis_port))

    def start_trainer(self):
        self.trainer = self.enter_context(running_trainer(self.env, stderr=self.stderr))
        self.client = self.trainer.client

    def keep_workers(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            env = TOY | self.env | {"QUARTET_HOME": str(self.folder / f"worker-{free_port()}")}
            command = [*QUARTET, "worker", "--concurrency", 1]
            self.workers.append(self.enter_context(running(command, env, stderr=self.stderr)))

    def start_job(self, **fields):
        self.log.unlink(missing_ok=True)
        dataset = upload(self.client, write_line_data(self.folder / "line.csv"))
        return start(self.client, dataset, **fields)

    def start_held_job(self, held):
        """Returns once `held` trials of the second phase are stuck, and all others recorded."""
        self.hold.touch()
        job = self.start_job(**SEARCH)
        wait_for(lambda: len(logged(self.log, "held")) == held, what="trials to be held")
        wait_for(lambda: len(trials(self.client, job)) == len(logged(self.log, "start")) - held)
        return job, [entry["pid"] for entry in logged(self.log, "held")]

    def result(self, job):
        view = finish(self.client, job)
        history = [(t["params"], t["state"], t["losses"]) for t in trials(self.client, job)]
        return view["best_params"], view["metrics"], history

    def repeats(self):
        starts = Counter(json.dumps(entry["params"]) for entry in logged(self.log, "start"))
        return starts.total() - len(starts)


def kill(process):
    process.send_signal(signal.SIGKILL)
    process.wait()


def is_gone(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("local"), redis=False) as cluster:
        cluster.start_trainer()
        yield cluster


@pytest.fixture(scope="module")
def celery(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("celery")) as cluster:
        cluster.start_redis()
        cluster.keep_workers(1)
        cluster.start_trainer()
        yield cluster


@pytest.fixture(scope="module")
def undisturbed(local):
    result = local.result(local.start_job(**SEARCH))
    assert {state for _, state, _ in result[2]} == {"complete", "pruned"}
    return result


@pytest.fixture(params=["local", "celery"])
def cluster(request):
    cluster = request.getfixturevalue(request.param)
    cluster.keep_workers(2 if request.param == "celery" else 0)
    return cluster


def test_one_worker_agrees_with_the_local_pool(celery, undisturbed):
    assert celery.result(celery.start_job(**SEARCH)) == undisturbed
    assert len({entry["pid"] for entry in logged(celery.log, "start")}) == 1
    assert celery.repeats() == 0


def test_two_workers_agree_and_share_the_fold_features(celery, undisturbed):
    celery.keep_workers(2)
    job, pids = celery.start_held_job(2)
    celery.hold.unlink()
    assert celery.result(job) == undisturbed
    assert len(set(pids)) == 2
    assert (len(logged(celery.log, "features")), celery.repeats()) == (1, 0)
    wait_for(lambda: not list(celery.folder.rglob(job)), what="the job's files to be deleted")


def test_a_killed_workers_trial_moves_to_another(celery, undisturbed):
    celery.keep_workers(2)
    job, pids = celery.start_held_job(2)
    kill(celery.workers[0])
    wait_for(lambda: any(map(is_gone, pids)), what="the trial to end with its worker")
    celery.hold.unlink()
    assert celery.result(job) == undisturbed
    assert celery.repeats() == 1


def test_a_killed_trainer_resumes(cluster, undisturbed):
    job, pids = cluster.start_held_job(2)
    kill(cluster.trainer)
    if not cluster.workers:
        wait_for(lambda: all(map(is_gone, pids)), what="the pool to end with the trainer")
    cluster.hold.unlink()  # Workers now finish trials that nobody is listening for.
    cluster.start_trainer()
    assert cluster.result(job) == undisturbed
    assert cluster.repeats() == (0 if cluster.workers else 2)


def test_redis_restarted_empty_loses_nothing(celery, undisturbed):
    celery.keep_workers(2)
    job, _ = celery.start_held_job(2)
    kill(celery.redis)
    celery.start_redis()
    with Redis(port=celery.redis_port, host="127.0.0.1") as redis:
        wait_for(lambda: len(redis.keys("*lease*")) == 2, what="the workers to renew their leases")
    kill(celery.redis)
    celery.hold.unlink()  # The held trials finish while Redis is away; the queued ones are lost.
    wait_for(lambda: "Redis" in celery.client.get(f"/v1/training/jobs/{job}").json()["message"])
    celery.start_redis()
    assert celery.result(job) == undisturbed
    assert celery.repeats() == 0


def test_a_trial_that_raises_hangs_gives_nan_or_dies_fails_alone(cluster):
    job = cluster.start_job(options={"faults": True}, trial_seconds=4)
    assert finish(cluster.client, job)["best_params"]["fault"] == "none"
    history = {trial["params"]["fault"]: trial for trial in trials(cluster.client, job)}
    attempts = {"none": 1, "raise": 1, "nan": 1, "hang": 1, "die": 3}
    assert {fault: trial["attempts"] for fault, trial in history.items()} == attempts
    assert Counter(entry["params"]["fault"] for entry in logged(cluster.log, "start")) == attempts
    causes = {"raise": "RuntimeError", "nan": "finite", "hang": "over 4 s", "die": "died"}
    for fault, cause in causes.items():
        assert history[fault]["state"] == "failed"
        assert cause in history[fault]["error"]
    assert "private" not in json.dumps(history)
    server_log = (cluster.folder / "stderr").read_text()
    assert "RuntimeError" in server_log
    assert "a private value" not in server_log


def test_a_long_job_does_not_hold_up_a_short_one(cluster):
    slow = cluster.start_job(options={"flaw": "slow_fit"}, max_trials=0)
    assert finish(cluster.client, cluster.start_job(max_trials=4))["trials_done"] == 4
    assert cluster.client.post(f"/v1/training/jobs/{slow}/cancel").json()["state"] == "cancelled"


def test_jobs_share_the_trial_slots(cluster):
    other = cluster.start_job(options={"flaw": "slow_prepare"}, max_trials=1)
    job, _ = cluster.start_held_job(1)
    wait_for(lambda: cluster.client.get(f"/v1/training/jobs/{job}").json()["trials_done"] == 9)
    assert len(logged(cluster.log, "held")) == 1
    cluster.client.post(f"/v1/training/jobs/{other}/cancel").raise_for_status()
    wait_for(lambda: len(logged(cluster.log, "held")) == 2, what="the freed slot to be taken")
    cluster.hold.unlink()
    finish(cluster.client, job)


def test_cancelling_stops_the_trials_on_the_workers(celery):
    celery.keep_workers(2)
    job, pids = celery.start_held_job(2)
    celery.client.post(f"/v1/training/jobs/{job}/cancel").raise_for_status()
    wait_for(lambda: all(map(is_gone, pids)), what="the trials to stop")
    celery.hold.unlink()
    wait_for(lambda: not list(celery.folder.rglob(job)), what="the job's files to be deleted")


def test_the_command_line_uses_the_workers_too(celery, undisturbed):
    celery.keep_workers(2)
    data = write_line_data(celery.folder / "line.csv")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in SEARCH.items()]
    command = [*QUARTET, "train", "toy/line", "--data", data, "--json", *flags]
    celery.log.unlink(missing_ok=True)
    celery.hold.touch()
    with running(command, TOY | celery.env, stdout=subprocess.PIPE) as train:
        held = wait_for(lambda: logged(celery.log, "held"))
        ancestors = {parent.pid for parent in psutil.Process(held[0]["pid"]).parents()}
        celery.hold.unlink()
        job = json.loads(train.communicate()[0])
    assert ancestors & {worker.pid for worker in celery.workers}
    assert celery.result(job["id"]) == undisturbed
