"""A model version: from histories to predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from core.errors import Problem
from core.manifest import BrokenModel, Manifest
from core.sessions import open_session
from services.battery_rul import notices, screening
from services.battery_rul.atlas import Atlas
from services.battery_rul.chemistry import cathodes_in
from services.battery_rul.cohorts import Cohorts
from services.battery_rul.config import LEVEL, Config
from services.battery_rul.curves import read_at
from services.battery_rul.estimator import Estimates, Estimator, Networks, band
from services.battery_rul.forecast import forecasts
from services.battery_rul.history import CAPACITY, Floats, History
from services.battery_rul.queries import Query, read_request
from services.battery_rul.schemas import Forecast, Interval, PredictReply, PredictRequest, Series
from services.battery_rul.smoothing import trends_of
from services.battery_rul.snapshots import take_snapshots

MODEL_NAME = "battery/life"
KIND = "lstm-autoencoder"
CONFIG_FILE = "life.json"
ATLAS_FILE = "atlas.npz"
COHORTS_FILE = "cohorts-{}.npz"  # With the number of the group.
SPECIALISTS_FILE = "specialists.onnx"
GENERALISTS_FILE = "generalists.onnx"
FOREST_FILE = "forest.onnx"

_MAX_LIVES = 5  # Times the longest life in training.


@dataclass(frozen=True, slots=True)
class _Case:
    history: History
    trend: Floats
    reply: PredictReply


class LifeModel:
    def __init__(self, estimator: Estimator, version: str) -> None:
        self.estimator = estimator
        self.config = estimator.config
        self._version = version

    def check_threshold(self, eol_fraction: float | None) -> None:
        low, high = self.config.eol_fractions
        if eol_fraction is not None and not low <= eol_fraction <= high:
            detail = f"This model supports an eol_fraction from {low:g} to {high:g}."
            raise Problem(422, "unsupported_threshold", detail, "/eol_fraction")

    def predict(self, queries: Sequence[Query]) -> list[PredictReply]:
        trends = trends_of([query.history for query in queries])
        cases = list(map(self._screen, queries, trends))
        if waiting := [case for case in cases if case.reply.status == "ok"]:
            self._estimate(waiting)
        return [case.reply for case in cases]

    def answer(self, requests: Sequence[PredictRequest]) -> list[PredictReply]:
        return self.predict([read_request(one, self.config.horizons) for one in requests])

    def probe(self, sample: Any) -> Any:
        history = read_request(PredictRequest.model_validate(sample), ()).history
        snapshots = take_snapshots([history], trends_of([history]), {})
        estimates = self.estimator.estimate(snapshots)
        return {"life": estimates.life[0].tolist(), "spread": estimates.wide_spread[0].tolist()}

    def _screen(self, query: Query, trend: Floats) -> _Case:
        self.check_threshold(query.eol_fraction)
        history, threshold = query.history, query.eol_fraction or self.config.eol_fraction
        cycles = history.cycles
        reply = PredictReply(
            model_version=self._version,
            status="ok",
            signals_used=[],
            as_of_cycle=int(cycles[-1]),
            soh=round(float(trend[-1]), 4),
            last_capacity_ah=round(float(history.health[-1]) * history.nominal_ah, 12),
            eol_fraction=threshold,
            eol_capacity_ah=round(threshold * history.nominal_ah, 12),
            warnings=[*query.warnings, *notices.about_readings(history, trend)],
        )
        if query.echo_history:
            capacity = (history.health * history.nominal_ah).round(12)
            reply.history = Series(cycle=cycles.astype(int).tolist(), capacity_ah=capacity.tolist())
        if not query.knows_nominal:
            reply.soh = reply.eol_capacity_ah = None
            verdict: screening.Verdict | None = screening.TOO_SHORT
        else:
            verdict = screening.screen(history, trend, threshold)
        if verdict is screening.END_OF_LIFE:
            reply.status, reply.rul_cycles = verdict.status, 0
            reply.interval = Interval(low=0, high=0, level=LEVEL)
            reply.eol_cycle = screening.crossing_cycle(cycles, trend, threshold)
            if screening.crossed_in_one_step(cycles, trend, reply.eol_cycle):
                reply.warnings.append(notices.SUDDEN_CROSSING)
        elif verdict:
            _refuse(reply, verdict)
        return _Case(history, trend, reply)

    def _estimate(self, cases: list[_Case]) -> None:
        histories, groups = [case.history for case in cases], self.config.groups
        snapshots = take_snapshots(histories, [case.trend for case in cases], self.config.horizons)
        stated = [cathodes_in(history.chemistry) for history in histories]
        possible = [
            [not group.chemistries or cathodes.issubset(group.chemistries) for group in groups]
            for cathodes in stated
        ]
        thresholds = np.array([case.reply.eol_fraction for case in cases])
        estimates = self.estimator.estimate(snapshots, np.array(possible), thresholds)
        half_widths = self.estimator.half_widths(estimates)
        drops = snapshots.health - thresholds
        ends = band(*read_at(np.array([estimates.life, half_widths]), drops)) * snapshots.age
        # Zero is kept for a crossing that has been seen to last.
        life = np.maximum(ends[1].round(), 1)
        low, high = np.minimum(ends[0].round(), life - 1), np.maximum(ends[2].round(), life + 1)
        times = band(estimates.life, half_widths) * snapshots.age[:, None]
        nominal = np.array([history.nominal_ah for history in histories])
        curves = forecasts(snapshots.age, life, snapshots.health, drops, nominal, times)
        cycles = np.array([low, life, high]).T.astype(int).tolist()
        for row, case in enumerate(cases):
            self._conclude(case, estimates, row, cycles[row], curves[row])

    def _conclude(
        self, case: _Case, estimates: Estimates, row: int, cycles: list[int], forecast: Forecast
    ) -> None:
        """Fill in the estimate, unless the history turns out to be too strange for one."""
        reply, (low, life, high) = case.reply, cycles
        error = estimates.reconstruction_error[row] / self.config.usual_reconstruction_error
        reply.anomaly_score = round(float(error), 3)
        reply.familiarity = round(float(estimates.familiarity[row]), 2)
        verdict = (
            None
            if reply.familiarity >= notices.FAMILIAR
            else screening.screen_unfamiliar(case.history, case.trend)
        )
        if not verdict and reply.as_of_cycle + life > _MAX_LIVES * self.config.longest_life:
            verdict = screening.TOO_LONG_LIVED
        if verdict:
            _refuse(reply, verdict)
            return
        reply.rul_cycles, reply.eol_cycle = life, reply.as_of_cycle + life
        reply.interval, reply.forecast = Interval(low=low, high=high, level=LEVEL), forecast
        reply.signals_used = [CAPACITY, *sorted(estimates.signals_used[row])]
        group = self.config.groups[estimates.group[row]]
        reply.warnings += notices.about_estimate(reply, case.history, group)


def _refuse(reply: PredictReply, verdict: screening.Verdict) -> None:
    reply.status = verdict.status
    reply.reason = notices.of_verdict(verdict)
    reply.warnings.append(reply.reason)
    if verdict is screening.ABOVE_NOMINAL:
        reply.soh = None


def _networks(path: Path) -> Networks:
    session = open_session(path, threads=1)
    return lambda sequence, summary: session.run(None, {"sequence": sequence, "summary": summary})


def load(folder: Path, manifest: Manifest) -> LifeModel:
    if manifest.kind != KIND:
        raise BrokenModel(
            detail=f"This release cannot run a battery model of kind {manifest.kind}."
        )
    forest = open_session(folder / FOREST_FILE, threads=1)
    with np.load(folder / ATLAS_FILE) as stored:
        atlas = Atlas(stored["points"].astype(np.float32), stored["groups"].astype(np.intp))
    config, cohorts = Config.model_validate_json((folder / CONFIG_FILE).read_bytes()), {}
    for number in range(len(config.groups)):
        if (path := folder / COHORTS_FILE.format(number)).exists():
            with np.load(path) as stored:
                cohorts[number] = Cohorts.from_arrays(stored)
    estimator = Estimator(
        config,
        _networks(folder / SPECIALISTS_FILE),
        _networks(folder / GENERALISTS_FILE),
        lambda summary: forest.run(None, {"summary": summary})[0][:, 0],
        atlas,
        cohorts,
    )
    return LifeModel(estimator, manifest.version)
