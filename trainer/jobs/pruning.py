"""When a trial is hopeless. Only finished phases count, so timing never changes the answer."""

import statistics

from trainer.publishing.release import TrialRecord
from trainer.search import FAILED_LOSS

MIN_COMPLETE_TRIALS = 5


def cutoffs(finished: list[TrialRecord]) -> list[float]:
    """For each fold but the last: the worst mean loss that any of the better half had by then."""
    complete = ranked(finished)
    if len(complete) < MIN_COMPLETE_TRIALS:
        return []
    better_half = complete[: (len(complete) + 1) // 2]
    folds = min(len(trial.losses) for trial in better_half)
    return [
        max(statistics.fmean(trial.losses[:count]) for trial in better_half)
        for count in range(1, folds)
    ]


def loss_for_optimizer(trial: TrialRecord, finished: list[TrialRecord]) -> float:
    """A stopped trial counts as the best one, plus the gap between them on the folds they share."""
    if trial.state == "failed":
        return FAILED_LOSS
    if trial.state == "complete":
        return trial.loss
    best = ranked(finished)[0]
    return best.loss + trial.loss - statistics.fmean(best.losses[: len(trial.losses)])


def ranked(trials: list[TrialRecord]) -> list[TrialRecord]:
    """The complete trials, best first; of equals, the earliest."""
    complete = (trial for trial in trials if trial.state == "complete")
    return sorted(complete, key=lambda trial: (trial.loss, trial.number))
