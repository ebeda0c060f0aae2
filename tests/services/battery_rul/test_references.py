import json

import numpy as np
import pytest
from click.testing import CliRunner

from quartet.commands.evaluate.battery import command
from services.battery_rul.queries import MAX_REFERENCES, Batch
from tests.services.battery_rul.cells import NOMINAL, fleet, request


def cell(life, cycles=None):
    """A design that the network cannot foresee: a steady fade that ends in a cliff."""
    share = np.arange(1, (cycles or life + 12) + 1) / life
    return NOMINAL * (0.97 - 0.04 * share - 0.13 * np.minimum(share, 1.03) ** 30)


def width(reply):
    return reply["interval"]["high"] - reply["interval"]["low"]


FINISHED = [request(cell(life)) for life in (460, 480, 510, 530, 550)]
RUNNING = request(cell(500, 380))


def test_finished_cells_correct_the_estimate_and_narrow_the_interval(predict):
    alone, informed = predict(RUNNING), predict(RUNNING | {"references": FINISHED})
    assert (alone["references_used"], sorted(informed["references_used"])) == ([], [0, 1, 2, 3, 4])
    assert abs(informed["eol_cycle"] - 500) < min(abs(alone["eol_cycle"] - 500) / 3, 40)
    assert informed["interval"]["low"] < 120 < informed["interval"]["high"]
    assert width(informed) < width(alone) / 2


def test_references_that_cannot_tell_are_left_out_by_number(predict):
    collapsed = request(np.append(cell(500, 200), [0.3] * 9))
    useless = [collapsed, request(cell(500) * 0.7), request(cell(500, 2))]
    reply = predict(RUNNING | {"references": [*useless, *FINISHED]})
    assert sorted(reply["references_used"]) == [3, 4, 5, 6, 7]
    assert reply["interval"] == predict(RUNNING | {"references": FINISHED})["interval"]
    reply = predict(RUNNING | {"references": useless})
    assert reply["interval"] == predict(RUNNING)["interval"]
    assert [warning["code"] for warning in reply["warnings"]] == ["references_unused"]


def test_running_cells_count_as_living_longer_than_their_age(predict):
    young = request(cell(1000, 150))
    older = [request(cell(life, 850)) for life in (1000, 1020, 1050, 1080)]
    reply = predict(young | {"references": older})
    assert reply["eol_cycle"] > max(850, predict(young)["eol_cycle"])


def test_the_first_to_finish_do_not_drag_the_others_down(batch, predict):
    lives = np.linspace(300, 700, 21).astype(int)
    cells = {f"c{life}": cell(life, min(life + 12, 380)) for life in lives}
    lines = batch(fleet(cells), same_batch=True)
    finished = [request(one) for name, one in cells.items() if int(name[1:]) < 370]
    running = [at for at, life in enumerate(lives) if life > 420]
    ratios = np.array([lines[at]["result"]["eol_cycle"] / lives[at] for at in running])
    assert len(finished) == 4
    assert np.median(ratios) == pytest.approx(1, abs=0.1)
    for at in running:
        result = lines[at]["result"]
        assert lives[at] - 380 <= result["interval"]["high"]
        assert (
            {0, 1, 2, 3} < set(result["references_used"]) - {at} == set(result["references_used"])
        )


def test_a_batch_gives_the_answer_of_references(batch, predict):
    cells = {"typo": ["x"], "asked": cell(500, 380), "a": cell(460), "b": cell(530)}
    result = batch(fleet(cells), same_batch=True)[1]["result"]
    references = [request(cells[name]) for name in ("a", "b")]
    assert result["interval"] == predict(RUNNING | {"references": references})["interval"]
    assert sorted(result["references_used"]) == [2, 3]


def test_a_large_fleet_is_sampled_fairly():
    numbers = list(Batch.sampled(dict.fromkeys(range(10_000))).histories)
    assert len(numbers) == MAX_REFERENCES
    assert np.mean(numbers) == pytest.approx(5000, rel=0.05)


def test_evaluate_replays_each_finished_cell_without_itself(client, home, tmp_path):
    def evaluate(cells):
        (tmp_path / "cells.csv").write_text(fleet(cells))
        done = CliRunner().invoke(command, [str(tmp_path / "cells.csv"), "--json"], env=home)
        found = json.loads(done.stdout)
        return found, {row["method"]: row for row in found["rows"] if not row["share_of_life"]}

    found, rows = evaluate({life: cell(life) for life in (460, 480, 510, 530)} | {1: cell(500, 99)})
    assert (found["cells"], found["finished"], rows["Alone"]["asked"]) == (5, 4, 16)
    assert rows["With references"]["error"] < rows["Alone"]["error"] / 2
    _, rows = evaluate({"only": cell(500)})
    assert rows["With references"]["error"] == rows["Alone"]["error"]
