"""What the model has to beat."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from services.battery_rul.history import Floats, History
from trainer.recipes.battery_rul.cells import Cell

Predictor = Callable[[Sequence[History]], Floats]

_MOMENTS = 32
_SLOPE_WINDOWS = (10, 30, 100)


def mean_life_minus_cycle(cells: Sequence[Cell]) -> Predictor:
    mean = np.mean([cell.life for cell in cells if cell.life])
    return lambda pasts: np.maximum([mean - past.cycles[-1] for past in pasts], 0)


def boosting(
    cells: Sequence[Cell],
    moments: Callable[[Cell], Floats] | None = None,
    signals: Sequence[str] = (),
) -> Predictor:
    """Gradient boosting on the cycle, the capacity, its fade, its recent slopes and any signals."""

    def table(pasts: Sequence[History]) -> list[list[float]]:
        return [_features(past) + [_latest(past, name) for name in signals] for past in pasts]

    pasts, remaining = [], []
    for cell in cells:
        for moment in (moments or _evenly)(cell) if cell.life else ():
            pasts.append(cell.history.until(moment))
            remaining.append((cell.life or 0) - pasts[-1].cycles[-1])
    model = HistGradientBoostingRegressor(early_stopping=False, min_samples_leaf=10)
    model.fit(table(pasts), remaining)
    return lambda pasts: np.maximum(model.predict(table(pasts)), 0)


def _evenly(cell: Cell) -> Floats:
    return np.linspace(cell.history.cycles[4], cell.life or 0, _MOMENTS)


def _latest(past: History, signal: str) -> float:
    known = (values := past.signals[signal])[~np.isnan(values)]
    return float(np.median(known[-5:])) if len(known) else np.nan


def _features(past: History) -> list[float]:
    cycles, health = past.cycles, past.health
    now = float(np.sort(health[-5:])[min(2, len(health) - 1)])
    fade = float(health[:5].mean()) - now
    slopes = [_slope(cycles[-count:], health[-count:]) for count in _SLOPE_WINDOWS]
    return [cycles[-1], health[-1], now, fade, health.max() - now, fade / cycles[-1], *slopes]


def _slope(cycles: Floats, health: Floats) -> float:
    centred = cycles - cycles.mean()
    return float(centred @ health / (centred @ centred))
