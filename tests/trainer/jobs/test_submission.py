import pytest

from core.errors import Problem
from tests.support.toy_recipe import write_line_data
from tests.support.training import TOY
from trainer.execution.process import TaskProcess
from trainer.execution.tasks import Task, TaskOutcome
from trainer.execution.workspace import Workspace
from trainer.jobs.submission import check_data
from trainer.settings import TrainerSettings
from trainer.spec import DataFile, JobSpec


@pytest.fixture
def spec(home, tmp_path, monkeypatch):
    for name, value in TOY.items():
        monkeypatch.setenv(name, value)
    data = [DataFile(name="line.csv", local=write_line_data(tmp_path / "line.csv"))]
    return JobSpec(recipe="toy/line", data=data, optimizer="ga", max_trials=0, trial_seconds=60)


def test_a_check_whose_process_is_lost_is_tried_again(spec, monkeypatch):
    outcomes = [TaskOutcome.lost("Killed."), TaskOutcome(status="complete")]
    monkeypatch.setattr(TaskProcess, "run", lambda *_: outcomes.pop(0))
    check_data(spec, TrainerSettings())
    assert not outcomes


def test_a_crashed_check_reports_its_own_status_and_not_our_kill(spec):
    settings = TrainerSettings()
    damaged = f"jobs/{spec.id}/outcomes/{Task(job=spec, step='check').id}.json"
    Workspace(settings, spec.id).storage.write(damaged, b"{")
    with pytest.raises(Problem, match=r"died with status 1\.$"):
        check_data(spec, settings)
