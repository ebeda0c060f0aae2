"""A running job's files. They hold training data, so they go when the job ends.

jobs/ID/open            until when the job's work is wanted
jobs/ID/data/           copies of the command line's files, for workers
jobs/ID/shared/NAME/    what `Context.once` made; NAME.json marks it whole
jobs/ID/outcomes/       each finished task, so that no crash makes one run again
"""

import contextlib
import hashlib
import math
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from core.errors import Problem
from core.manifest import checksum
from core.settings import Settings
from core.storage import Storage
from trainer.execution.tasks import Task, TaskOutcome
from trainer.spec import DataFile, StoredFiles


class Workspace:
    def __init__(self, settings: Settings, job_id: str) -> None:
        self.local = settings.home / "scratch" / job_id
        # What a worker downloads is kept under `local`, and so is deleted with it.
        url = settings.store_url or str(settings.home / "store")
        self.storage = Storage(url, cache=self.local / "copies")
        self._settings = settings
        self._folder = f"jobs/{job_id}"

    def open(self, seconds: float = math.inf) -> None:
        """With `seconds`, it counts as closed after that, even if its opener was killed."""
        self._settings.make_home()
        self.storage.write(f"{self._folder}/open", str(time.time() + seconds).encode())

    def is_open(self) -> bool:
        return float(self.storage.read(f"{self._folder}/open") or 0) > time.time()

    def close(self) -> None:
        # A task that is being stopped may still write here. Its process clears that up.
        with contextlib.suppress(OSError):
            self.storage.remove(f"{self._folder}/open")
            self.storage.remove(self._folder)
        shutil.rmtree(self.local, ignore_errors=True)

    def stage(self, data: list[DataFile]) -> list[DataFile]:
        """Copy this machine's files to the store."""
        staged = []
        for index, file in enumerate(data):
            stored = self._upload(file.local, f"data/{index}") if file.local else file.stored
            staged.append(file.model_copy(update={"stored": stored}))
        return staged

    def fetch(self, file: DataFile) -> Path:
        with contextlib.suppress(FileNotFoundError):
            path = self._download(file.stored) if file.stored else file.local
            if path is not None and path.exists():
                return path
        raise Problem(404, "dataset_missing", "The job's data has been deleted.", "/dataset")

    def share(self, name: str, make: Callable[[Path], object]) -> Path:
        listing = f"{self._folder}/shared/{name}.json"
        if (text := self.storage.read(listing)) is not None:
            return self._download(StoredFiles.model_validate_json(text))
        self.local.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.local) as draft:
            (folder := Path(draft, name)).mkdir()
            make(folder)
            stored = self._upload(folder, "shared")
        self.storage.write(listing, stored.model_dump_json().encode())
        return self._download(stored)

    def save(self, task: Task, outcome: TaskOutcome) -> None:
        self.storage.write(self._outcome_path(task), outcome.model_dump_json().encode())

    def saved(self, task: Task) -> TaskOutcome | None:
        text = self.storage.read(self._outcome_path(task))
        return None if text is None else TaskOutcome.model_validate_json(text)

    def _outcome_path(self, task: Task) -> str:
        return f"{self._folder}/outcomes/{task.id}.json"

    def _upload(self, path: Path, subfolder: str) -> StoredFiles:
        names = [file.relative_to(path.parent).as_posix() for file in files_under(path)]
        stored = StoredFiles(folder=f"{self._folder}/{subfolder}", name=path.name, files=names)
        for name in names:
            with (path.parent / name).open("rb") as source:
                self.storage.write(f"{stored.folder}/{name}", source)
        return stored

    def _download(self, stored: StoredFiles) -> Path:
        return self.storage.fetch(stored.folder, stored.files) / stored.name


def sweep_scratch(settings: Settings) -> None:
    """Delete what ended jobs left on this machine because their process was killed."""
    for folder in (settings.home / "scratch").glob("*"):
        if not (workspace := Workspace(settings, folder.name)).is_open():
            workspace.close()


def files_under(path: Path) -> list[Path]:
    return sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]


def fingerprint(paths: list[Path]) -> str:
    """SHA-256 of the files' own checksums, in order."""
    checksums = (checksum(file) for path in paths for file in files_under(path))
    return hashlib.sha256(" ".join(checksums).encode()).hexdigest()
