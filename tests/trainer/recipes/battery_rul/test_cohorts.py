import numpy as np
import pytest
from scipy.optimize import approx_fprime

from services.battery_rul.cohorts import Cohort, signal_terms
from services.battery_rul.features import SUMMARY, describe
from services.battery_rul.history import History
from services.battery_rul.kernel import Kernel
from services.battery_rul.smoothing import trends_of
from services.battery_rul.snapshots import take_snapshots
from tests.services.battery_rul.cells import NOMINAL, fading
from trainer.recipes.battery_rul.cells import Cell
from trainer.recipes.battery_rul.cohorts import Roster
from trainer.recipes.battery_rul.crossing import crossed, outlines
from trainer.recipes.battery_rul.relevance import misfit
from trainer.recipes.battery_rul.samples import draw_samples


def cell(life, every=1, group="lab"):
    health = fading(life + 20, life)[::every] / NOMINAL
    return Cell(str(life), group, History(np.arange(1.0, life + 21, every), health, 1), life)


def total_life(cohorts, past, signals=(), guess=300):
    snapshots = take_snapshots([past], trends_of([past]), dict.fromkeys(past.signals, 1e3))
    terms, summary = signal_terms(signals, snapshots), describe(snapshots).summary
    return guess * np.exp(cohorts.adjust(np.log([guess]), snapshots, summary, terms)[0][0])


def test_the_summary_has_the_columns_that_its_table_lists():
    past = cell(100).history
    summary = describe(take_snapshots([past], [past.health], {})).summary
    assert summary.shape[1] == sum(map(len, SUMMARY.values()))


def test_the_likelihoods_gradient_is_its_slope():
    rng = np.random.default_rng(0)
    cohort = Cohort(np.zeros(3), np.ones(3), rng.normal(size=(9, 3)), rng.normal(size=9))
    logs = rng.normal(size=8)
    slope = approx_fprime(logs, lambda at: misfit(Kernel.from_logs(at), cohort)[0], 1e-6)
    assert misfit(Kernel.from_logs(logs), cohort)[1] == pytest.approx(slope, abs=1e-4)


@pytest.mark.parametrize("every", [1, 20])
def test_the_cohorts_pull_a_guess_towards_the_lives_of_like_cells(every):
    cohorts = Roster([cell(life, every) for life in range(200, 420, 20)], {}).fit([])
    short, long = (total_life(cohorts, cell(life).history.until(150)) for life in (230, 390))
    assert 230 < short < 280
    assert 325 < long < 390


def test_a_weak_signal_is_dropped_for_a_cell_unlike_every_training_cell():
    def history(strain, room, health=1):
        signals = {"room_c": np.full(60, room), "strain_v": np.full(60, strain)}
        return History(np.arange(1.0, 61), health - np.linspace(0, 0.01, 60), 1, signals)

    cells = [
        Cell(str(strain), "lab", history(strain, room), 1400 * np.exp(2.5 - strain - room / 10))
        for strain, room in zip(np.linspace(1, 2, 24), [24.5, 25.5] * 12, strict=True)
    ]
    roster = Roster(cells, {"strain_v": 60, "room_c": 60})
    cohorts = roster.fit(roster.signals)

    def life(*facts):
        return total_life(cohorts, history(*facts).until(52), roster.signals)

    assert life(1.3, 24.5) / life(1.3, 25.5) == pytest.approx(np.exp(0.1), abs=0.02)
    assert life(1.3, 24.5, 0.97) == life(1.3, 25.5, 0.97) > 1.2 * life(1.7, 25.5, 0.97)


def test_crossed_cells_borrow_only_from_their_own_fold_and_data_set():
    cells = [cell(100), cell(110), cell(1000), cell(3000, group="other")]
    samples = draw_samples(cells, 0.8, {}, 5).labelled()
    made = crossed(samples.take(samples.cell != 2), cells, outlines(cells), 300, 0)
    lives = (made.snapshots.age + made.remaining)[made.cell < 2]
    assert 90 <= lives.min() < 98
    assert 112 < lives.max() <= 121.01
    assert made.snapshots.health - made.drop[:, 0] == pytest.approx(0.8, abs=1e-3)
