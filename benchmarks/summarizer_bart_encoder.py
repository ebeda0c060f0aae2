"""BART's encoder on one core, operator by operator, against that core's int8 peak."""

import json
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import click
import numpy as np
from onnx import TensorProto

from benchmarks.harness import print_table
from core.sessions import Session, open_session
from core.store import ModelStore
from services.summarizer.bart.config import ENCODER_FILE
from trainer.recipes.summarizer.graph import WEIGHTS_FILE, Graph, WeightFile

MODEL = "summarizer/bart-en"
WIDTH = 1024
# bart-large: twelve layers, and each decoder layer's keys and values.
WEIGHTS = (12 * 12 + 12 * 2) * WIDTH**2
RUNS = 4


def least_seconds(session: Session, given: dict[str, Any], runs: int) -> float:
    def once() -> float:
        started_at = time.thread_time()
        session.run(None, given)
        return time.thread_time() - started_at

    return min(once() for _ in range(runs))


def peak_tops(folder: Path, tokens: int) -> float:
    """The integer kernel alone, on one matrix that stays in the cache."""
    with (folder / WEIGHTS_FILE).open("wb") as file:
        graph = Graph(WeightFile(file))
        rows = graph.input("rows", TensorProto.UINT8, [tokens, WIDTH])
        weights = graph.weight("weights", np.ones((WIDTH, WIDTH), np.int8))
        graph.output("product", graph.node("MatMulInteger", rows, weights), TensorProto.INT32)
        graph.save(folder / "peak.onnx")
    session = open_session(folder / "peak.onnx", threads=1)
    seconds = least_seconds(session, {"rows": np.ones((tokens, WIDTH), np.uint8)}, 200)
    return 2 * tokens * WIDTH**2 / seconds / 1e12


@click.command()
@click.option("--tokens", default=424, show_default=True)
def main(tokens: int) -> None:
    """Uses the live model of `quartet prepare`."""
    import onnxruntime  # After `core`, which turns its telemetry off.

    store = ModelStore.from_settings()
    folder, _ = store.fetch(MODEL, str(store.live_version(MODEL)))
    given = {"tokens": np.arange(tokens) + 5, "positions": np.arange(tokens), "rare_tokens": [2]}
    with tempfile.TemporaryDirectory() as scratch:
        peak = peak_tops(Path(scratch), tokens)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_profiling, options.profile_file_prefix = True, f"{scratch}/profile"
        session = onnxruntime.InferenceSession(folder / ENCODER_FILE, options)
        seconds = least_seconds(session, given, RUNS)
        events = json.loads(Path(session.end_profiling()).read_bytes())

    by_node: dict[tuple[str, str], list[int]] = {}
    for event in events:
        if event["cat"] == "Node":
            by_node.setdefault((event["args"]["op_name"], event["name"]), []).append(event["dur"])
    spent: Counter[str] = Counter()
    for (operator, _name), microseconds in by_node.items():
        spent[operator] += min(microseconds)
    rows = [[name, 100 * own / spent.total()] for name, own in spent.most_common(8)]
    print_table(f"The encoder on {tokens} tokens", ["Operator", "% of its time"], rows)
    least = 2 * tokens * WEIGHTS / peak / 1e12
    click.echo(
        f"\n{seconds:.3f} s on one core. At its peak of {peak:.2f} TOPS, the multiplications by "
        f"weights alone need {least:.3f} s, which is {least / seconds:.0%} of that."
    )


if __name__ == "__main__":
    main()
