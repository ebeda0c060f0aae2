import pytest

from core.errors import Problem
from tests.core.models import NAME, publish_scale
from tests.support.toy_recipe import write_line_data
from trainer.jobs.driver import MAX_STARTS_WITHOUT_PROGRESS, drive
from trainer.jobs.ledger import Ledger
from trainer.jobs.owners import record_owners
from trainer.jobs.views import JobView
from trainer.settings import TrainerSettings
from trainer.spec import DataFile, JobSpec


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


def test_keys_take_turns_and_none_fills_every_place(ledger):
    anas = [add(ledger) for _ in range(4)]
    assert [ledger.claim_next("driver").id for _ in range(2)] == anas[:2]
    assert ledger.claim_next("driver") is None
    bens, cleo, dev = (
        [add(ledger, "ben") for _ in range(2)],
        add(ledger, "cleo"),
        add(ledger, "dev"),
    )
    assert [ledger.claim_next("driver").id for _ in range(2)] == [bens[0], cleo]
    assert ledger.claim_next("driver") is None
    ledger.succeed(bens[0], "driver")
    assert ledger.claim_next("driver").id == dev


@pytest.mark.parametrize(("flaw", "step"), [("slow_prepare", "prepare"), ("slow_fit", "release")])
def test_every_step_has_a_deadline(ledger, monkeypatch, tmp_path, flaw, step):
    monkeypatch.setenv("QUARTET_RECIPE_MODULES", "tests.support.toy_recipe")
    spec = JobSpec(
        recipe="toy/line",
        data=[DataFile(name="line.csv", local=write_line_data(tmp_path / "line.csv"))],
        options={"flaw": flaw},
        optimizer="ga",
        max_trials=int(step == "prepare"),
        trial_seconds=9,
    )
    ledger.add(spec, "ana")
    drive(ledger.claim_next("driver"), ledger, TrainerSettings(fit_seconds=2), lambda _: None)
    assert ledger.get(spec.id).message == f"The {step} took over 2 s."


def test_an_older_version_gets_its_owner_from_its_job(ledger, store, tmp_path):
    job, version = add(ledger), publish_scale(store, tmp_path, 2, promote=False)
    ledger.claim_next("driver")
    ledger.succeed(job, "driver", model_version=version, release={"model": NAME})
    record_owners(ledger, store)
    assert store.owner(NAME, version) == "ana"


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
