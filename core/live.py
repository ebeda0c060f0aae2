"""A named model that follows the store's live pointer while it serves."""

import asyncio
import logging
import time
from dataclasses import dataclass
from functools import partial
from typing import Generic

from pydantic import BaseModel

from core.caller import Caller, current_caller
from core.errors import Problem
from core.manifest import BrokenModel, Manifest
from core.metrics import MODEL_VERSION
from core.pins import shared_pins
from core.samples import Loader, Model, load_checked
from core.schemas import Notice
from core.store import ModelStore

POLL_SECONDS = 1.0
RETRY_BROKEN_SECONDS = 60.0
RETRY_AFTER_SECONDS = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Loaded(Generic[Model]):
    model: Model
    manifest: Manifest

    @property
    def version(self) -> str:
        return self.manifest.version

    @property
    def warnings(self) -> list[Notice]:
        return self.manifest.warnings


class ModelStatus(BaseModel):
    version: str | None
    problem: str | None


class LiveModel(Generic[Model]):
    """Loads a new version beside the old one, checks it, and only then switches.

    A service is ready without a model that is not `required`. A `lazy` model takes no memory
    until a request needs it.
    """

    def __init__(
        self,
        name: str,
        load: Loader[Model],
        *,
        required: bool = True,
        lazy: bool = False,
        store: ModelStore | None = None,
    ) -> None:
        self.name = name
        self.required = required
        self.load = load
        self._store = store or ModelStore.from_settings()
        self._wanted = not lazy
        self._live: Loaded[Model] | None = None
        self._published: str | None = None
        self._problem: str | None = f"{name} is loading."
        self._broken: dict[str, tuple[float, str]] = {}
        self._loading = asyncio.Lock()

    def status(self) -> ModelStatus:
        if not self._wanted:
            return ModelStatus(version=self._published, problem=self._problem)
        return ModelStatus(
            version=self._live.version if self._live else None, problem=self._problem
        )

    async def get(self, version: str | None = None) -> Loaded[Model]:
        """The live version, or the one a request pinned. Keep it for the whole request."""
        if self._live is not None and version in (None, self._live.version):
            return self._live
        if version is not None and version != self._published:
            return await self._get_pinned(version)
        self._wanted = True
        await self.refresh()
        if self._live is None:
            raise Problem(
                503, "model_unavailable", str(self._problem), retry_after=RETRY_AFTER_SECONDS
            )
        if version in (None, self._live.version):
            return self._live
        return await self._get_pinned(str(version))

    async def follow(self) -> None:
        while True:
            await self.refresh()
            shared_pins().drop_idle()
            await asyncio.sleep(POLL_SECONDS)

    async def refresh(self) -> None:
        # Shielded, so that a caller who leaves cannot release the lock in the middle of a load.
        await asyncio.shield(self._refresh_alone())

    async def _refresh_alone(self) -> None:
        async with self._loading:
            try:
                self._problem = await asyncio.to_thread(self._catch_up)
            except Exception as error:
                unreadable = f"The model store cannot be read for {self.name}."
                problem = error.detail if isinstance(error, Problem) else unreadable
                if problem != self._problem:
                    log.exception(problem)
                self._problem = problem

    def _catch_up(self) -> str | None:
        """Switch to the live version if it is sound. Returns what is wrong, if anything."""
        pointer = self._store.pointer(self.name)
        self._published = pointer.version if pointer else None
        if pointer is None:
            return self._store.note(self.name) or (
                f"{self.name} has no live version. Run `quartet prepare`."
            )
        if not self._wanted:
            return None
        problem = None
        # After a restart, a broken live version leaves the one before it in service.
        for version in [pointer.version, *([] if self._live else pointer.previous)]:
            try:
                if self._live is None or self._live.version != version:
                    self._switch_to(self._open(version))
                break
            except Problem as error:
                problem = problem or error.detail
        return problem

    def _switch_to(self, loaded: Loaded[Model]) -> None:
        if self._live is not None:
            MODEL_VERSION.remove(self.name, self._live.version)
        self._live = loaded
        MODEL_VERSION.labels(self.name, loaded.version).set(1)
        log.info("Serving %s %s", self.name, loaded.version)

    async def _get_pinned(self, version: str) -> Loaded[Model]:
        pins, caller = shared_pins(), current_caller.get()
        pin = pins.find((self, version))
        if pin is None or caller.key_id not in pin.allowed:
            size = await asyncio.to_thread(self._admit, version, caller)
            pin = pin or await pins.add((self, version), size, partial(self._open, version))
            pin.allowed.add(caller.key_id)
        loaded: Loaded[Model] = pin.loaded
        return loaded

    def _admit(self, version: str, caller: Caller) -> int:
        """The size of a version that this caller may pin."""
        self._store.manifest_for(self.name, version, caller)
        self._refuse_if_broken(version)  # Before it takes another's place.
        return self._store.size(self.name, version)

    def _refuse_if_broken(self, version: str) -> None:
        retry_at, detail = self._broken.get(version, (0.0, ""))
        if time.monotonic() < retry_at:
            raise BrokenModel(detail=detail)

    def _open(self, version: str) -> Loaded[Model]:
        self._refuse_if_broken(version)
        self._store.manifest(self.name, version)  # An unknown version is not remembered as broken.
        try:
            folder, manifest = self._store.fetch(self.name, version)
            return Loaded(load_checked(self.load, folder, manifest), manifest)
        except Exception as error:
            unloadable = f"Version {version} of {self.name} cannot be loaded."
            detail = error.detail if isinstance(error, Problem) else unloadable
            self._broken[version] = (time.monotonic() + RETRY_BROKEN_SECONDS, detail)
            log.exception("%s %s", detail, "" if isinstance(error, Problem) else error)
            raise BrokenModel(detail=detail) from error
