"""Which versions of which models answer a request."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from core.errors import Problem
from core.live import LiveModel, Loaded
from core.manifest import BrokenModel, Manifest
from core.schemas import Notice
from services.summarizer.bart import Bart
from services.summarizer.entailment import Entailment
from services.summarizer.forest import Forest
from services.summarizer.lexicon import Language
from services.summarizer.schemas import Method

# A `hybrid` version is BART's and the forest's. A batch's is one for each language.
FOREST_SEPARATOR = "."
LANGUAGE_SEPARATOR = "_"
NO_VERSION = "none"
BATCH_VERSION_PATTERN = r"^[0-9A-Za-z][0-9A-Za-z._-]{0,127}$"


@dataclass(frozen=True)
class Models:
    method: Method
    forest: Loaded[Forest]
    bart: Loaded[Bart] | None = None
    checker: Loaded[Entailment] | None = None

    @property
    def version(self) -> str:
        return _version(self.method, self.forest.version, self.bart.version if self.bart else None)

    @property
    def warnings(self) -> list[Notice]:
        used = (self.bart, self.forest, self.checker)
        return [notice for model in used if model for notice in model.warnings]


ChooseModels = Callable[[Language, Method, str | None], Awaitable[Models]]


@dataclass(frozen=True)
class Held:
    """The versions that serve a whole batch, whatever goes live meanwhile."""

    version: str
    warnings: list[Notice]
    choose: ChooseModels


class Catalog:
    def __init__(self) -> None:
        # Indonesian models load on first use, so that they cost an English-only machine nothing.
        self._forests: dict[Language, LiveModel[Forest]] = {
            "en": LiveModel("summarizer/forest-en", load_forest),
            "id": LiveModel("summarizer/forest-id", load_forest, required=False, lazy=True),
        }
        self._barts: dict[Language, LiveModel[Bart]] = {
            "en": LiveModel("summarizer/bart-en", load_bart, required=False),
            "id": LiveModel("summarizer/bart-id", load_bart, required=False, lazy=True),
        }
        self._checker = LiveModel("summarizer/checker-en", load_checker, required=False)
        self.models: list[LiveModel[Any]] = [
            *self._forests.values(),
            *self._barts.values(),
            self._checker,
        ]

    async def choose(self, language: Language, method: Method, pin: str | None) -> Models:
        if method == "extractive":
            return Models(method, await self._forests[language].get(pin))
        bart_pin, _, forest_pin = (pin or "").partition(FOREST_SEPARATOR)
        bart = await self._barts[language].get(bart_pin or None)
        forest = await self._forests[language].get(forest_pin or None)
        try:
            return Models(method, forest, bart, await self.checker(language))
        except Problem:  # Until it is prepared, the stricter check by words stands in.
            return Models(method, forest, bart)

    async def checker(
        self, language: Language, pin: str | None = None
    ) -> Loaded[Entailment] | None:
        if language == "en":
            return await self._checker.get(pin)
        if pin is not None:
            detail = "Indonesian is checked without a model, so there is no version to pin."
            raise Problem(422, "invalid_request", detail, "/model_version")
        return None

    async def hold(self, language: Language | None, method: Method, pin: str | None) -> Held:
        """Refuses if no language can be answered. The others' models load at their first row."""
        pins = await self._pins((language,) if language else get_args(Language), method, pin)
        held: dict[Language, Models] = {}
        warnings: list[Notice] = []

        async def choose(language: Language, method: Method, _: str | None) -> Models:
            if language not in held:
                held[language] = await self.choose(language, method, pins.get(language))
                warnings.extend(one for one in held[language].warnings if one not in warnings)
            return held[language]

        refusals = []
        for one in pins:
            try:
                pins[one] = (await choose(one, method, None)).version
            except Problem as problem:
                refusals.append(problem)
            else:
                names = (version or NO_VERSION for version in pins.values())
                return Held(LANGUAGE_SEPARATOR.join(names), warnings, choose)
        raise refusals[0]

    async def _pins(
        self, languages: tuple[Language, ...], method: Method, pin: str | None
    ) -> dict[Language, str | None]:
        given = (pin or NO_VERSION).split(LANGUAGE_SEPARATOR)
        if len(given) != len(languages):
            given = [pin or NO_VERSION] * len(languages)
        return {
            language: await self._live_version(language, method) if one == NO_VERSION else one
            for language, one in zip(languages, given, strict=True)
        }

    async def _live_version(self, language: Language, method: Method) -> str | None:
        forest = await _published(self._forests[language])
        if method == "extractive":
            return forest
        bart = await _published(self._barts[language])
        return _version(method, forest, bart) if forest and bart else None


async def _published(model: LiveModel[Any]) -> str | None:
    if model.status().version is None:  # It may be loading.
        await model.refresh()
    return model.status().version


def _version(method: Method, forest: str, bart: str | None) -> str:
    return f"{bart}{FOREST_SEPARATOR}{forest}" if method == "hybrid" else bart or forest


def load_forest(folder: Path, manifest: Manifest) -> Forest:
    _expect(manifest, "forest")
    forest = Forest(folder)
    if not manifest.name.endswith(f"-{forest.settings.language}"):
        raise BrokenModel(detail=f"{manifest.name} holds a forest for another language.")
    return forest


def load_bart(folder: Path, manifest: Manifest) -> Bart:
    _expect(manifest, "bart")
    return Bart.load(folder)


def load_checker(folder: Path, manifest: Manifest) -> Entailment:
    _expect(manifest, "checker")
    return Entailment(folder)


def _expect(manifest: Manifest, kind: str) -> None:
    if manifest.kind != kind:
        raise BrokenModel(detail=f"Version {manifest.version} of {manifest.name} is no {kind}.")
