"""Blends two sets of networks, a forest and the cohorts, by how familiar a history is."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from core.sessions import open_session
from services.battery_rul.chemistry import cathodes_in
from services.battery_rul.config import Scope
from services.battery_rul.estimator import Estimates
from services.battery_rul.history import History
from services.battery_rul.legacy.cohorts import Cohorts, Signal, signal_terms
from services.battery_rul.legacy.features import CAPACITY_CHANNELS, Features, describe
from services.battery_rul.legacy.smoothing import trends_of
from services.battery_rul.legacy.snapshots import Snapshots, take_snapshots
from services.battery_rul.queries import Query
from services.battery_rul.screening import Verdict
from services.battery_rul.snapshots import Places
from services.battery_rul.trend import Floats

KIND = "lstm-autoencoder"
TOO_LITTLE = Verdict(
    "insufficient_history",
    "too_few_cycles",
    "This model was trained by an older release. It needs 10 readings, and visible fade in a cell "
    "unlike its training cells. Train it again to lift that.",
)
_DROPS = np.array(
    [0, 0.004, 0.01, 0.02, 0.035, 0.055, 0.08, 0.11, 0.145, 0.185, 0.23, 0.29, 0.4, 0.8]
)
_SOFTENING, _FOREST_OFFSET, _NEARLY_OVER = 0.03, 0.3, 0.1


class _Group(BaseModel):
    chemistries: list[str]
    cells: int
    lowest_health: float
    reach: float
    quantile: float
    signals: list[Signal]


class _Config(Scope):
    groups: list[_Group]
    unfamiliar_quantile: float
    forest_share: float
    usual_reconstruction_error: float
    horizons: dict[str, float]
    signal_scales: dict[str, tuple[float, float]]


class _Curves(NamedTuple):
    life: Floats  # Remaining cycles over age, at each drop.
    half_width: Floats
    wide_spread: Floats
    familiarity: Floats
    error: Floats
    signals: list[list[str]]


def _read_at(curves: Floats, drop: Floats) -> Floats:
    return np.array([np.interp(at, _DROPS, one) for one, at in zip(curves, drop, strict=True)])


class Estimator:
    def __init__(self, folder: Path) -> None:
        self.config = _Config.model_validate_json((folder / "life.json").read_bytes())
        self.signal_names = list(self.config.horizons)
        self._specialists, self._generalists, self._forest = (
            open_session(folder / f"{name}.onnx", threads=1)
            for name in ("specialists", "generalists", "forest")
        )
        with np.load(folder / "atlas.npz") as stored:
            self._points, self._groups = stored["points"].astype(np.float32), stored["groups"]
        self._cohorts = {}
        for path in folder.glob("cohorts-*.npz"):
            with np.load(path) as stored:
                self._cohorts[int(path.stem.partition("-")[2])] = Cohorts.from_arrays(stored)

    def estimate(self, queries: Sequence[Query], thresholds: Floats) -> Estimates:
        histories = [query.history for query in queries]
        snapshots = take_snapshots(histories, trends_of(histories), self.config.horizons)
        curves = self._curves(snapshots, [one.chemistry for one in histories], thresholds)
        life, half = (_read_at(one, snapshots.health - thresholds) for one in curves[:2])
        lives = (life + _SOFTENING) * np.exp([-half, 0 * half, half]) - _SOFTENING
        has_faded = np.array([one.fade >= 0.005 for one in histories]) | (curves.familiarity >= 0.5)
        can_tell = has_faded & [len(one.cycles) >= 10 for one in histories]
        return Estimates(
            np.where(can_tell, np.maximum(lives, 0) * snapshots.age, np.nan),
            snapshots.health,
            _DROPS,
            curves.life / np.maximum(life, 1e-6)[:, None],
            curves.familiarity,
            curves.error / self.config.usual_reconstruction_error,
            curves.signals,
            [[] for _ in queries],
        )

    def probe(self, history: History) -> Any:
        curves = self._curves(take_snapshots([history], trends_of([history]), {}), [None], 1)
        return {"life": curves.life[0].tolist(), "spread": curves.wide_spread[0].tolist()}

    def _curves(
        self, snapshots: Snapshots, chemistries: Sequence[str | None], thresholds: Floats | float
    ) -> _Curves:
        features = describe(snapshots, self.config.signal_scales)
        numbers, distance = self._nearest(features)
        groups = [self.config.groups[number] for number in numbers]
        facts = [(one.reach, one.cells, one.lowest_health, one.quantile) for one in groups]
        usual_distance, cells, lowest_health, quantile = np.array(facts).T
        familiarity = ((1.6 - distance / usual_distance) / 0.6).clip(0, 1) * [
            not group.chemistries or cathodes_in(stated).issubset(group.chemistries)
            for group, stated in zip(groups, chemistries, strict=True)
        ]
        trust = (familiarity * (cells >= 9) * (thresholds >= lowest_health))[:, None]
        inputs = {"sequence": features.sequence, "summary": features.summary}
        life, spread, error = (one.astype(float) for one in self._specialists.run(None, inputs))
        signals = self._refine(life, snapshots, features, np.where(familiarity > 0, numbers, -1))
        inputs["sequence"] = features.sequence[:, :, :CAPACITY_CHANNELS]
        wide_life, wide, _ = self._generalists.run(None, inputs)
        wide = wide + np.minimum(0.1 + 100 * snapshots.roughness[:, None], 0.6)
        wide, share = np.where(trust < 1, wide, spread), familiarity[:, None]
        half_width = trust * quantile[:, None] * spread
        half_width += (1 - trust) * self.config.unfamiliar_quantile * wide
        life = life**share * wide_life ** (1 - share)
        return _Curves(life, half_width, wide, familiarity, error, signals)

    def _nearest(self, features: Features) -> tuple[Places, Floats]:
        """The group of the nearest training snapshot, over the steps that have readings."""
        steps = (
            features.sequence[:, :, [0, 3]] * [2, 3] / np.maximum(features.seen, 1e-6)[..., None]
        )
        places = np.hstack([features.summary[:, :2] * [1, 2], steps.reshape(len(steps), -1)])
        weights = np.ones_like(places)
        weights[:, 2:] = (features.seen / features.seen.sum(axis=1)[:, None]).repeat(2, axis=1)
        points = self._points
        best = (weights @ (points**2).T - 2 * (weights * places) @ points.T).argmin(axis=1)
        return self._groups[best], np.sqrt((weights * (places - points[best]) ** 2).sum(axis=1))

    def _refine(
        self, curves: Floats, snapshots: Snapshots, features: Features, group: Places
    ) -> list[list[str]]:
        """Stretch the curves to meet the forest and the cohorts at the model's own threshold."""
        life = _read_at(curves, snapshots.health - self.config.eol_fraction)
        trees = self._forest.run(None, {"summary": features.summary})[0][:, 0]
        share = self.config.forest_share * life / (life + _NEARLY_OVER)
        refined = life + share * (np.maximum(np.exp(trees) - _FOREST_OFFSET, 0) - life)
        used: list[list[str]] = [[] for _ in group]
        for name in self.config.signal_scales.keys() & snapshots.tracks.keys():
            for row in np.flatnonzero(~np.isnan(snapshots.tracks[name][:, -1]) & (group >= 0)):
                used[row].append(name)
        for number in self._cohorts.keys() & set(group.tolist()):
            rows, signals = (group == number).nonzero()[0], self.config.groups[number].signals
            some, before = snapshots.take(rows), refined[rows]
            totals, terms = np.log((1 + before) * some.age), signal_terms(signals, some)
            shift, counted = self._cohorts[number].adjust(
                totals, some, features.summary[rows], terms
            )
            change = (1 + before) * np.expm1(shift) * before / (before + _NEARLY_OVER)
            refined[rows] = np.maximum(before + change, before / 3)
            for place, column in zip(*counted.nonzero(), strict=True):
                used[rows[place]].append(signals[column].name)
        curves *= ((refined + 1e-9) / (life + 1e-9))[:, None]
        return used
