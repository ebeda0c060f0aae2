"""The trainer's API. It owns the ledger and drives searches; other processes do the training."""

import contextlib
from collections.abc import AsyncIterator

from fastapi import FastAPI

from core.service import create_service
from core.store import ModelStore
from trainer.api.datasets import add_dataset_routes
from trainer.api.jobs import add_job_routes
from trainer.api.models import add_model_routes
from trainer.api.recipes import add_recipe_routes
from trainer.jobs.datasets import Datasets
from trainer.jobs.ledger import Ledger
from trainer.jobs.scheduler import Scheduler
from trainer.settings import TrainerSettings

DESCRIPTION = "Upload data, search for a better model, and choose which version is live."


def create_app() -> FastAPI:
    settings = TrainerSettings()
    ledger = Ledger(settings)
    datasets = Datasets(ledger, settings)
    scheduler = Scheduler(ledger, settings)

    @contextlib.asynccontextmanager
    async def drive_jobs(_: FastAPI) -> AsyncIterator[None]:
        with scheduler.running():
            yield
        ledger.engine.dispose()

    app = create_service("trainer", description=DESCRIPTION, lifespan=drive_jobs)
    add_recipe_routes(app, settings)
    add_dataset_routes(app, datasets)
    add_job_routes(app, ledger, datasets, scheduler, settings)
    add_model_routes(app, ModelStore.from_settings(settings))
    return app
