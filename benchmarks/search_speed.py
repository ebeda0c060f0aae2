"""The paper's GA job (TF-IDF and SVM, 10 by 5, five folds): against Optuna, and on more workers."""

import contextlib
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import click

from benchmarks.harness import data_option, free_port, peer_command, print_table, running
from benchmarks.optimizers import KAGGLE_POSTS
from core.cpu import usable_cores

QUARTET = [sys.executable, "-m", "quartet"]
RECIPE = "depression-text/tfidf"
TRIALS = 50
POPULATION = 10
WORKER_START_SECONDS = 5


def timed(command: list[str], env: dict[str, str]) -> tuple[float, Any]:
    """The wall time of a whole command, and the JSON that it prints."""
    began = time.perf_counter()
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(done.stderr[-4000:])
    return time.perf_counter() - began, json.loads(done.stdout)


def train(posts: Path, seed: int, env: dict[str, str]) -> tuple[float, Any]:
    flags = f"--max-trials {TRIALS} --population {POPULATION} --optimizer ga --seed {seed} --json"
    return timed([*QUARTET, "train", RECIPE, "--data", str(posts), *flags.split()], env)


def against_optuna(posts: Path, seed: int, folder: Path) -> None:
    peer = peer_command("benchmarks.search_speed_peer", posts, seed, usable_cores())
    ours, job = train(posts, seed, {"QUARTET_HOME": str(folder / "local")})
    theirs, result = timed(peer, {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
    runs = [
        ("quartet train", ours, job["search_seconds"], job["best_loss"], job["metrics"]),
        ("Optuna, scikit-learn", theirs, result["search_seconds"], result["best_loss"], result),
    ]
    print_table(
        f"The whole job on {usable_cores()} cores: {theirs / ours:.2f}x as fast as Optuna",
        ["", "Seconds", "Of which trials", "Validation accuracy", "Held-out accuracy"],
        [
            [name, whole, search, f"{1 - loss:.2%}", f"{metrics['accuracy']:.2%}"]
            for name, whole, search, loss, metrics in runs
        ],
    )


def on_workers(posts: Path, seed: int, folder: Path) -> None:
    rows: list[list[Any]] = []
    for count in (1, 2):
        port = free_port()
        env = {
            "QUARTET_HOME": str(folder / f"workers-{count}"),
            "QUARTET_REDIS_URL": f"redis://127.0.0.1:{port}",
            "QUARTET_THREADS": "1",
        }
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        with contextlib.ExitStack() as stack:
            stack.enter_context(running(redis))
            for _ in range(count):
                stack.enter_context(running([*QUARTET, "worker", "--concurrency", 1], env))
            time.sleep(WORKER_START_SECONDS)
            seconds, job = train(posts, seed, env)
        rows.append([count, seconds, job["search_seconds"], f"{job['best_loss']:.5f}"])
    whole, search = (rows[0][column] / rows[1][column] for column in (1, 2))
    print_table(
        f"Two single-thread Celery workers: trials {search:.2f}x, whole job {whole:.2f}x as fast",
        ["Workers", "Seconds", "Of which trials", "Best loss"],
        rows,
    )


def sample(source: Path, rows: int | None, target: Path) -> Path:
    if rows is None:
        return source
    with source.open(encoding="utf-8", newline="") as file:
        header, *posts = csv.reader(file)
    with target.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *random.Random(0).sample(posts, rows)])
    return target


@click.command()
@data_option
@click.option("--rows", type=int, help="Use a sample of the posts. [default: all 7,731]")
@click.option("--seed", default=0, show_default=True)
@click.option("--only", type=click.Choice(["optuna", "workers"]))
def main(data: Path, rows: int | None, seed: int, only: str | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        posts = sample(data / KAGGLE_POSTS, rows, Path(folder, "posts.csv"))
        if only != "workers":
            against_optuna(posts, seed, Path(folder))
        if only != "optuna":
            on_workers(posts, seed, Path(folder))


if __name__ == "__main__":
    main()
