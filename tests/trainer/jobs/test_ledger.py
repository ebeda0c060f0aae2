import pytest

from core.errors import Problem
from trainer.jobs.driver import MAX_STARTS_WITHOUT_PROGRESS, drive
from trainer.jobs.ledger import Ledger
from trainer.jobs.spec import JobSpec
from trainer.jobs.views import JobView
from trainer.settings import TrainerSettings


@pytest.fixture
def ledger(home, monkeypatch):
    monkeypatch.setenv("QUARTET_LEASE_SECONDS", "600")
    ledger = Ledger(TrainerSettings())
    yield ledger
    ledger.engine.dispose()


def add(ledger, owner="ana"):
    spec = JobSpec(recipe="toy/line", data=[], optimizer="ga", max_trials=5, trial_seconds=9)
    return ledger.add(spec, owner).id


def expire(ledger, job):
    ledger._update(job, [], lease_until=1)


def test_jobs_are_claimed_oldest_first_and_once(ledger):
    add(ledger, owner=None)
    first, second = add(ledger), add(ledger)
    assert [ledger.claim_next(driver).id for driver in "ab"] == [first, second]
    assert ledger.claim_next("c") is None


def test_a_driver_that_lost_its_lease_can_no_longer_change_the_job(ledger):
    job = add(ledger)
    ledger.claim_next("old")
    expire(ledger, job)
    assert ledger.claim_next("new").id == job
    assert not ledger.renew(job, "old")
    ledger.succeed(job, "old")
    assert ledger.get(job).state == "running"
    assert ledger.renew(job, "new")


def test_an_error_caused_by_cancelling_does_not_replace_the_cancellation(ledger):
    job = add(ledger)
    ledger.claim_next("driver")
    ledger.cancel(job)
    ledger.fail(job, "driver", Problem(404, "dataset_missing", "It is gone."))
    assert ledger.get(job).state == "cancelled"


def test_a_job_that_keeps_killing_its_driver_fails(ledger):
    job = add(ledger)
    for _ in range(MAX_STARTS_WITHOUT_PROGRESS):
        ledger.claim_next("doomed")
        expire(ledger, job)
    drive(ledger.claim_next("last"), ledger, TrainerSettings(), print)
    assert ledger.get(job).error["code"] == "job_keeps_crashing"


def test_a_killed_commands_job_says_how_to_continue(ledger):
    job = add(ledger, owner=None)
    ledger.claim(job, "command")
    expire(ledger, job)
    assert f"--resume {job}" in JobView.of(ledger.get(job)).message
