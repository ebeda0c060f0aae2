"""The battery service's routes."""

from functools import partial

from fastapi import FastAPI

from core.batch import Answerer, add_batch_route
from core.batcher import Batcher
from core.live import LiveModel
from core.service import create_service
from services.battery_rul import batch
from services.battery_rul.model import MODEL_NAME, LifeModel, load
from services.battery_rul.queries import Query
from services.battery_rul.schemas import PredictReply, PredictRequest

_QUEUED_CYCLES = 2_000_000
_CYCLES_PER_BATCH = 50_000
_LEAST_COST = 200  # What a short history costs, in cycles.


def create_app() -> FastAPI:
    live = LiveModel(MODEL_NAME, load)
    requests: Batcher[LifeModel, PredictRequest, PredictReply] = Batcher(
        "battery",
        LifeModel.answer,
        budget=_CYCLES_PER_BATCH,
        capacity=_QUEUED_CYCLES,
        cost=lambda request: max(request.reading_count(), _LEAST_COST),
    )
    fleets: Batcher[LifeModel, Query, PredictReply] = Batcher(
        "battery-batch", LifeModel.predict, budget=128, capacity=2048
    )
    app = create_service(
        "battery",
        description="Remaining cycles of a lithium-ion cell, from its capacity history.",
        models=[live],
        queues=[requests, fleets],
    )

    @app.post("/v1/battery/predict", summary="Predict a cell's remaining cycles")
    async def predict(body: PredictRequest) -> PredictReply:
        """Give the discharge capacity of each cycle so far. Gaps and any order are fine."""
        loaded = await live.get(body.model_version)
        loaded.model.check_threshold(body.eol_fraction)
        [reply] = await requests.submit(loaded.model, [body])
        return reply

    async def begin(form: batch.FleetForm) -> Answerer[Query]:
        loaded = await live.get(form.model_version)
        loaded.model.check_threshold(form.eol_fraction)
        form.want_signals(loaded.model.config.horizons)
        return Answerer(loaded.version, partial(fleets.settle, loaded.model))

    add_batch_route(
        app,
        "/v1/battery/batch",
        form=batch.FleetForm,
        read=batch.read,
        begin=begin,
        result=PredictReply,
        chunk=128,
        description="One line for each cell of a per-cycle table or of a cycler's export.",
    )
    return app
