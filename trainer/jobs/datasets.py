"""Uploaded training data: the files are in the store, and their owner is in the ledger."""

import os
import re
from collections.abc import Sequence
from typing import BinaryIO

from sqlalchemy import delete, func, select

from core.database import erase_deleted
from core.errors import Problem
from core.settings import MIB
from core.storage import Storage
from trainer.jobs.ledger import Ledger
from trainer.jobs.records import Dataset, Job
from trainer.settings import TrainerSettings
from trainer.spec import DataFile, StoredFiles, new_id

MAX_FILES = 50
MAX_NAME = 60  # In characters; four bytes for each still fit a file system's limit.


class Datasets:
    """Where a method takes `viewer`, None sees every key's data."""

    def __init__(self, ledger: Ledger, settings: TrainerSettings) -> None:
        self._ledger = ledger
        self._storage = Storage.from_settings(settings)
        self._quota = settings.max_dataset_bytes_per_key

    def add(self, owner: str, uploads: Sequence[tuple[str, BinaryIO]]) -> Dataset:
        files = {_plain_name(name): file for name, file in uploads}
        if len(files) != len(uploads) or len(files) > MAX_FILES:
            detail = f"file: send at most {MAX_FILES} files, each with its own name."
            raise Problem(422, "invalid_request", detail, "/file")
        sizes = [file.seek(0, os.SEEK_END) for file in files.values()]
        if not all(sizes):
            raise Problem(422, "empty_file", "file: it is empty.", "/file")
        if self._stored_bytes(owner) + sum(sizes) > self._quota:
            detail = f"A key may store {self._quota / MIB:g} MiB of data. Delete a data set first."
            raise Problem(413, "dataset_quota", detail, "/file")

        # The row goes first, so that even a crash leaves no data that its owner cannot delete.
        dataset = Dataset(id=new_id(), owner=owner, files=list(files), size=sum(sizes))
        with self._ledger.sessions.begin() as session:
            session.add(dataset)
        try:
            for name, file in files.items():
                file.seek(0)
                self._storage.write(f"{_folder(dataset)}/{name}", file)
        except BaseException:
            self.delete(dataset)
            raise
        return dataset

    def get(self, dataset_id: str, viewer: str | None, pointer: str | None = None) -> Dataset:
        with self._ledger.sessions() as session:
            dataset = session.get(Dataset, dataset_id)
        if dataset is None or viewer not in (None, dataset.owner):
            raise Problem(404, "unknown_dataset", "There is no such data set.", pointer)
        return dataset

    def find(self, viewer: str | None, limit: int, offset: int) -> Sequence[Dataset]:
        """Newest first."""
        query = select(Dataset).order_by(Dataset.created_at.desc()).limit(limit).offset(offset)
        if viewer is not None:
            query = query.where(Dataset.owner == viewer)
        with self._ledger.sessions() as session:
            return session.scalars(query).all()

    def delete(self, dataset: Dataset) -> None:
        if self._ledger.count_open(Job.dataset == dataset.id):
            raise Problem(409, "dataset_in_use", "A job is using this data set. Cancel it first.")
        self._storage.remove(_folder(dataset))
        with self._ledger.sessions.begin() as session:
            session.execute(delete(Dataset).where(Dataset.id == dataset.id))
        erase_deleted(self._ledger.engine)

    def _stored_bytes(self, owner: str) -> int:
        with self._ledger.sessions() as session:
            return session.scalar(select(func.sum(Dataset.size)).where(Dataset.owner == owner)) or 0


def data_files(dataset: Dataset) -> list[DataFile]:
    return [
        DataFile(name=name, stored=StoredFiles(folder=_folder(dataset), name=name, files=[name]))
        for name in dataset.files
    ]


def _folder(dataset: Dataset) -> str:
    return f"datasets/{dataset.id}"


def _plain_name(name: str) -> str:
    """Keeps the end, since a recipe may tell its files apart by their suffixes."""
    last_part = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[^\w.-]", "_", last_part)[-MAX_NAME:].lstrip(".-") or "data"
