import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainer.jobs.pruning import cutoffs, loss_for_optimizer, ranked
from trainer.publishing.release import TrialRecord


def records(all_losses, state="complete"):
    return [
        TrialRecord(number=n, phase=1, params={}, state=state, losses=losses, attempts=1, seconds=0)
        for n, losses in enumerate(all_losses, start=1)
    ]


def test_the_cutoff_is_the_worst_start_that_still_ended_in_the_better_half():
    finished = records([[5, 1, 0], [1, 1, 1], [2, 6, 1], [9, 9, 9], [1, 9, 9]])
    assert cutoffs(finished) == [5, 4]
    assert cutoffs(finished[:4] + records([[1]] * 9, "pruned")) == []


@given(
    st.lists(st.lists(st.floats(-5, 5), min_size=4, max_size=4), min_size=5, max_size=12),
    st.integers(1, 3),
    st.floats(1e-6, 5),
)
def test_a_stopped_trial_never_looks_better_than_the_best(all_losses, folds, excess):
    finished = records(all_losses)
    [stopped] = records([[cutoffs(finished)[folds - 1] + excess] * folds], "pruned")
    best = min(map(statistics.fmean, all_losses))
    assert ranked([stopped, *finished])[0].loss == pytest.approx(best)
    assert loss_for_optimizer(stopped, finished) > best
