"""Uploading, listing and deleting training data."""

from datetime import UTC, datetime
from typing import Annotated, Self

from fastapi import FastAPI, File, UploadFile
from pydantic import Field

from core.batch.inspection import add_inspect_route
from core.schemas import Reply
from core.web.docs import sample_link
from services.depression_text.columns import TEXT_COLUMNS
from services.depression_text.labels import SIGNS_LABELS
from trainer.api.access import Key, Limit, Offset, viewer
from trainer.jobs.datasets import Datasets
from trainer.jobs.records import Dataset

PATH = "/v1/training/datasets"
SAMPLE = "labelled_posts.csv"


class DatasetView(Reply):
    id: str
    owner: str = Field(description="The id of the key that uploaded it.")
    files: list[str]
    size: int = Field(description="In bytes.")
    created_at: datetime

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        created_at = datetime.fromtimestamp(dataset.created_at, UTC)
        return cls(
            id=dataset.id,
            owner=dataset.owner,
            files=dataset.files,
            size=dataset.size,
            created_at=created_at,
        )


class DatasetList(Reply):
    datasets: list[DatasetView]


def add_dataset_routes(app: FastAPI, datasets: Datasets) -> None:
    add_inspect_route(
        app,
        "/v1/training/inspect",
        expect=(*TEXT_COLUMNS, *SIGNS_LABELS.columns),
        suggest=lambda table: {
            "text_column": table.find(*TEXT_COLUMNS),
            "label_column": table.find(*SIGNS_LABELS.columns),
        },
        sample=SAMPLE,
        tag="Training",
    )

    @app.post(
        PATH,
        status_code=201,
        tags=["Training"],
        summary="Upload training data",
        description="The data is kept until you delete it. A job checks it against its recipe. "
        + sample_link(SAMPLE),
    )
    def upload_dataset(
        file: Annotated[list[UploadFile], File(description="Repeat it for several files.")],
        caller: Key,
    ) -> DatasetView:
        uploads = [(upload.filename or "", upload.file) for upload in file]
        return DatasetView.of(datasets.add(caller.key_id, uploads))

    @app.get(PATH, tags=["Training"], summary="List your data sets, newest first")
    def list_datasets(caller: Key, limit: Limit = 100, offset: Offset = 0) -> DatasetList:
        found = datasets.find(viewer(caller), limit, offset)
        return DatasetList(datasets=[DatasetView.of(dataset) for dataset in found])

    @app.get(PATH + "/{id}", tags=["Training"], summary="Describe a data set")
    def get_dataset(id: str, caller: Key) -> DatasetView:
        return DatasetView.of(datasets.get(id, viewer(caller)))

    @app.delete(PATH + "/{id}", status_code=204, tags=["Training"], summary="Delete a data set")
    def delete_dataset(id: str, caller: Key) -> None:
        """Models that were trained on it stay."""
        datasets.delete(datasets.get(id, viewer(caller)))
