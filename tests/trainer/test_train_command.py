import json
import re
import shlex
import subprocess

import pytest
from click.testing import CliRunner

from quartet.cli import main
from tests.support.processes import QUARTET, running, wait_for
from tests.support.toy_recipe import logged, write_line_data
from tests.support.training import TOY
from trainer.prepare import prepare
from trainer.starter_files import Starter


@pytest.fixture(autouse=True)
def toy(home, tmp_path, monkeypatch):
    for name, value in TOY.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("QUARTET_TRIAL_PROCESSES", "1")
    monkeypatch.chdir(tmp_path)
    write_line_data(tmp_path / "my line.csv")


def train(*arguments, status=0):
    result = CliRunner().invoke(main, ["train", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_a_starters_card_holds_the_command_that_makes_it_again(store, tmp_path):
    flags = ["--max-trials", "12", "--param", "gain=1", "--option", "backbone=any/one"]
    first = train("toy/line", "--data", "my line.csv", "--starter", "line", "--json", *flags)
    assert "best loss" in first.stderr
    job = json.loads(first.stdout)
    assert job["best_params"]["gain"] == 1
    assert store.live_version("toy/line") is None

    starter = Starter(tmp_path / "line")
    weights = (starter.weights / "model.onnx").read_bytes()
    [command] = re.findall("quartet train (.*)", (starter.folder / "MODEL_CARD.md").read_text())
    (starter.weights / "model.onnx").unlink()
    train(*shlex.split(command), "--report", "report.html")
    assert (starter.weights / "model.onnx").read_bytes() == weights
    assert "Convergence" in (tmp_path / "report.html").read_text()

    assert prepare(store, [starter], tmp_path / "scratch", print) == {}
    assert store.manifest("toy/line", store.live_version("toy/line")).metrics == job["metrics"]


def test_a_stopped_job_leaves_nothing_behind_and_can_resume(store, home, tmp_path, monkeypatch):
    log = tmp_path / "log"
    monkeypatch.setenv("TOY_LOG", str(log))
    held = {"TOY_HOLD": str(log), "TOY_HOLD_AFTER": "3"}
    command = [
        *QUARTET,
        "train",
        "toy/line",
        "--data",
        "my line.csv",
        "--max-trials=8",
        "--promote",
    ]
    with running(command, held, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("3/8 trials"))
        wait_for(lambda: logged(log, "held"))
        process.terminate()
        [job] = re.findall(r"--resume (\w+)", process.stderr.read())  # Ends once the child has too.
    assert not list(home.rglob(job))

    assert "Live." in train("--resume", job).stdout
    assert len(logged(log, "start")) == 8 + 1
    assert store.live_version("toy/line") is not None
    assert "has succeeded" in train("--resume", job, status=1).output


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--option", "colour=red"], "options/colour: Unknown field"),
        (["--param", "depth=3"], "one of ridge, gain"),
        (["--optimizer", "annealing"], "'tuna'"),
        (["--max-trials", "-2"], "max_trials"),
        (["--data", "bad.csv"], "ow 2"),
        (["--param", "fault=raise", "--max-trials", "2"], "Every trial failed"),
    ],
)
def test_a_mistake_gets_a_message_that_names_it(tmp_path, flags, message):
    (tmp_path / "bad.csv").write_text("x,y\n1,none at all\n")
    assert message in train("toy/line", "--data", "my line.csv", *flags, status=1).stderr


def test_it_lists_the_recipes_and_a_recipes_columns():
    assert "depression-text/tfidf" in train().stdout
    assert "The target." in train("toy/line", status=2).stdout
