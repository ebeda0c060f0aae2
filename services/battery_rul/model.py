"""A model version: from queries to replies."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from core.errors import Problem
from core.manifest import BrokenModel, Manifest
from core.schemas import Notice
from core.sessions import open_session
from services.battery_rul import legacy, notices, screening
from services.battery_rul.config import Config
from services.battery_rul.estimator import Estimating, Estimator, TrainingCells
from services.battery_rul.forecast import forecasts
from services.battery_rul.history import CAPACITY, History
from services.battery_rul.outlook import Outlook
from services.battery_rul.queries import PredictRequest, Query
from services.battery_rul.schemas import Interval, Measured, PredictReply
from services.battery_rul.snapshots import Singles
from services.battery_rul.trend import crossings, middle

MODEL_NAME = "battery/life"
KIND = "lstm-autoencoder-with-references"
CONFIG_FILE = "life.json"
NETWORK_FILE = "network.onnx"
CORRECTION_FILE = "correction.onnx"
CELLS_FILE = "cells.npz"

_MAX_LIVES = 5  # Times the longest life in training.
_FAMILIAR = 0.5


class LifeModel:
    def __init__(self, estimator: Estimating, version: str) -> None:
        self.estimator, self.config, self._version = estimator, estimator.config, version

    def check_threshold(self, eol_fraction: float | None) -> None:
        low, high = self.config.eol_fractions
        if eol_fraction is not None and not low <= eol_fraction <= high:
            detail = f"This model supports an eol_fraction from {low:g} to {high:g}."
            raise Problem(422, "unsupported_threshold", detail, "/eol_fraction")

    def predict(self, queries: Sequence[Query]) -> list[PredictReply]:
        thresholds = [one.threshold_of(one.history, self.config.eol_fraction) for one in queries]
        replies = list(map(self._screen, queries, thresholds))
        cases = zip(queries, thresholds, replies, strict=True)
        if waiting := [case for case in cases if case[2].status == "ok"]:
            self._estimate(*zip(*waiting, strict=True))
        return replies

    def probe(self, sample: Any) -> Any:
        query = PredictRequest.model_validate(sample).query
        if isinstance(self.estimator, legacy.Estimator):
            return self.estimator.probe(query.history)
        threshold = np.array([self.config.eol_fraction])
        return self.estimator.estimate([query], threshold).lives[:, 0].tolist()

    def _screen(self, query: Query, threshold: float) -> PredictReply:
        history = query.history
        cycles, health = history.cycles, float(history.trend[-1])
        verdict = screening.screen(history, threshold)
        if not query.knows_nominal and query.eol_relative_to == "nominal":
            verdict = screening.TOO_SHORT
        # The trend discounts the last readings, which a step or a failure has proved true.
        if verdict is screening.NO_RECENT_DISCHARGE:
            health = 0
        elif verdict is screening.COLLAPSED or verdict is screening.SUDDEN_CHANGE:
            health = middle(history.health[-3:])
        has_threshold = query.knows_nominal or query.eol_relative_to == "first"
        last = 0 if history.dead_cycles and not health else float(history.health[-1])
        reply = PredictReply(
            model_version=self._version,
            status="ok",
            as_of_cycle=int(cycles[-1] if health else history.last_cycle),
            soh=round(health, 4) if query.knows_nominal else None,
            last_capacity_ah=round(last * history.nominal_ah, 12),
            nominal_capacity_ah=history.nominal_ah if query.knows_nominal else None,
            eol_relative_to=query.eol_relative_to,
            eol_fraction=query.eol_fraction or self.config.eol_fraction,
            eol_capacity_ah=round(threshold * history.nominal_ah, 12) if has_threshold else None,
            warnings=[*query.warnings, *notices.about_readings(history, health)],
            history=_measured(history) if query.echo_history else None,
        )
        if verdict and verdict.status == "end_of_life":
            reply.status, reply.rul_cycles = verdict.status, 0
            reply.interval = Interval(low=0, high=0, level=self.config.level)
            reply.failed = verdict is not screening.END_OF_LIFE
            curve = history.health if reply.failed else history.trend
            crossing = crossings(cycles, curve, np.array([threshold]))[0]
            reply.eol_cycle = int(np.ceil(np.fmin(crossing, cycles[-1] + 1)))
        if verdict and verdict is not screening.END_OF_LIFE:
            _give_reason(reply, verdict)
        return reply

    def _estimate(
        self, queries: Sequence[Query], thresholds: Sequence[float], replies: Sequence[PredictReply]
    ) -> None:
        found = self.estimator.estimate(queries, np.array(thresholds))
        low, life, high = np.nan_to_num(found.lives).round()
        life = np.maximum(life, 1)  # Zero is kept for a crossing that has been seen to last.
        ends = np.array([np.minimum(low, life - 1), life, np.maximum(high, life + 1)])
        facts = [(one.history.cycles[-1], one.history.nominal_ah) for one in queries]
        age, nominal_ah = np.array(facts).T
        curves = forecasts(found, ends, age, np.array(thresholds), nominal_ah)
        for row, (low, life, high) in enumerate(ends.T.astype(int).tolist()):
            query, reply = queries[row], replies[row]
            reply.anomaly_score = round(float(found.anomaly[row]), 3)
            reply.familiarity = round(float(found.familiarity[row]), 2)
            has_peers = reply.familiarity >= _FAMILIAR or found.references[row]
            if np.isnan(found.lives[1, row]):
                _give_reason(reply, legacy.TOO_LITTLE)
            elif not has_peers and screening.is_too_young(query.history):
                _give_reason(reply, screening.NO_FADE)
            elif reply.as_of_cycle + life > _MAX_LIVES * self.config.longest_life:
                _give_reason(reply, screening.TOO_LONG_LIVED)
            else:
                reply.rul_cycles, reply.eol_cycle = life, reply.as_of_cycle + life
                low = max(low, 1)  # It has not ended yet.
                reply.interval = Interval(low=low, high=high, level=self.config.level)
                reply.forecast, reply.references_used = curves[row], found.references[row]
                reply.signals_used = [CAPACITY, *sorted(found.signals[row])]
                reply.warnings += notices.about_estimate(reply, query, thresholds[row])


def _give_reason(reply: PredictReply, verdict: screening.Verdict) -> None:
    reply.status = verdict.status
    reply.reason = Notice(code=verdict.code, message=verdict.message)
    reply.warnings.append(reply.reason)
    if verdict is screening.ABOVE_NOMINAL:
        reply.soh = None


def _measured(history: History) -> Measured:
    return Measured(
        cycle=history.cycles.astype(int).tolist(),
        capacity_ah=(history.health * history.nominal_ah).round(12).tolist(),
        signals={
            name: [value if value == value else None for value in values.tolist()]
            for name, values in history.signals.items()
        },
    )


def load(folder: Path, manifest: Manifest) -> LifeModel:
    if manifest.kind == legacy.KIND:
        return LifeModel(legacy.Estimator(folder), manifest.version)
    if manifest.kind != KIND:
        detail = f"This release cannot run a battery model of kind {manifest.kind}."
        raise BrokenModel(detail=detail)
    with np.load(folder / CELLS_FILE) as stored:
        outlook = Outlook(*(stored[name].astype(np.float32) for name in Outlook._fields))
        cells = TrainingCells(outlook, stored["crossings"], stored["campaigns"])
    config = Config.model_validate_json((folder / CONFIG_FILE).read_bytes())
    network, correction = _graph(folder / NETWORK_FILE), _graph(folder / CORRECTION_FILE)
    return LifeModel(Estimator(config, network, correction, cells), manifest.version)


def _graph(path: Path) -> Callable[[Any], Sequence[Singles]]:
    """Its inputs are the fields of the same names."""
    session = open_session(path, threads=1)
    inputs = [one.name for one in session.get_inputs()]
    return lambda given: session.run(None, {name: getattr(given, name) for name in inputs})
