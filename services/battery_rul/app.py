"""The battery service's routes."""

from functools import partial

from fastapi import FastAPI

from core.batch import Answerer, add_batch_route
from core.batch.inspection import add_inspect_route
from core.batcher import Batcher
from core.live import LiveModel
from core.service import create_service
from core.web.routes import limited
from services.battery_rul import batch
from services.battery_rul.files.columns import find_columns, score_header
from services.battery_rul.model import MODEL_NAME, LifeModel, load
from services.battery_rul.queries import PredictRequest, Query, check_signal_names
from services.battery_rul.schemas import PredictReply

_QUEUED_CYCLES = 2_000_000
_CYCLES_PER_BATCH = 50_000
_LEAST_COST = 200  # What a short history costs, in cycles.
_MOST_VALUES = 1_500_000  # 50,000 cycles with 25 signals, or 500,000 with none.


def _cost(query: Query) -> int:
    references = query.batch.histories.values() if query.batch else ()
    return sum(max(len(one.cycles), _LEAST_COST) for one in (query.history, *references))


def create_app() -> FastAPI:
    live = LiveModel(MODEL_NAME, load)
    requests: Batcher[LifeModel, Query, PredictReply] = Batcher(
        "battery", LifeModel.predict, budget=_CYCLES_PER_BATCH, capacity=_QUEUED_CYCLES, cost=_cost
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
    @limited(values=_MOST_VALUES)
    async def predict(body: PredictRequest) -> PredictReply:
        """Give the discharge capacity of each cycle or check-up so far, in any order."""
        loaded = await live.get(body.model_version)
        loaded.model.check_threshold(body.query.eol_fraction)
        check_signal_names(body.query, loaded.model.estimator.signal_names)
        [reply] = await requests.submit(loaded.model, [body.query])
        reply.warnings += loaded.warnings
        return reply

    async def begin(form: batch.FleetForm) -> Answerer[Query]:
        loaded = await live.get(form.model_version)
        loaded.model.check_threshold(form.eol_fraction)
        form.want_signals(loaded.model.estimator.signal_names)
        answer = partial(fleets.settle, loaded.model)
        return Answerer(loaded.version, answer, warnings=loaded.warnings)

    add_batch_route(
        app,
        "/v1/battery/batch",
        form=batch.FleetForm,
        read=batch.read,
        begin=begin,
        result=PredictReply,
        chunk=128,
        together=True,
        description="One line for each cell of per-cycle tables or of a cycler's exports.",
        sample="fleet.csv",
    )
    add_inspect_route(
        app,
        "/v1/battery/inspect",
        expect=score_header,
        suggest=lambda table: {name: one.place for name, one in find_columns(table).items()},
        sample="fleet.csv",
    )
    return app
