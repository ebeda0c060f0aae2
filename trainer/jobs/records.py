"""The ledger's tables. Times are seconds since the epoch."""

import time
from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, String, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

FORMAT_VERSION = 1

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
OPEN_STATES = ("queued", "running")


class Row(DeclarativeBase):
    type_annotation_map = {  # noqa: RUF012
        str: String(128),
        State: String(16),
        float: Double,
        dict[str, Any]: JSON(none_as_null=True),
        list[str]: JSON,
    }


class Dataset(Row):
    __tablename__ = "training_datasets"

    id: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str] = mapped_column(index=True)
    files: Mapped[list[str]]
    size: Mapped[int] = mapped_column(BigInteger)
    created_at: Mapped[float] = mapped_column(default=time.time)


class Job(Row):
    __tablename__ = "training_jobs"

    id: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str | None] = mapped_column(index=True)  # None: the command line drives it.
    dataset: Mapped[str | None]
    spec: Mapped[dict[str, Any]]
    state: Mapped[State] = mapped_column(default="queued", index=True)
    created_at: Mapped[float] = mapped_column(default=time.time)
    finished_at: Mapped[float | None]

    driver: Mapped[str | None]
    lease_until: Mapped[float] = mapped_column(default=0)
    starts_without_progress: Mapped[int] = mapped_column(default=0)

    message: Mapped[str] = mapped_column(Text, default="Waiting for its turn")
    trials_done: Mapped[int] = mapped_column(default=0)
    search_seconds: Mapped[float] = mapped_column(default=0)
    seconds_left: Mapped[float | None]
    best: Mapped[dict[str, Any] | None]

    model_version: Mapped[str | None]
    release: Mapped[dict[str, Any] | None]
    promoted: Mapped[bool] = mapped_column(default=False)
    error: Mapped[dict[str, Any] | None]


class Trial(Row):
    __tablename__ = "training_trials"

    job: Mapped[str] = mapped_column(ForeignKey(Job.id), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    record: Mapped[dict[str, Any]]
