"""Routes a request to its language's models and to a worker thread."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any

from core.live import LiveModel, Loaded
from core.workers import IsCancelled, Workers
from services.summarizer import methods
from services.summarizer.bart import Bart
from services.summarizer.document import Document
from services.summarizer.draft import Draft
from services.summarizer.forest import Forest
from services.summarizer.language import obvious_language, resolve_language
from services.summarizer.lexicon import Language
from services.summarizer.model import load_bart, load_forest
from services.summarizer.schemas import Method, SummarizeReply, SummarizeRequest, SummarySentence
from services.summarizer.selection import Budget
from services.summarizer.writer import Writer

Step = SummarySentence | SummarizeReply


@dataclass(frozen=True)
class Models:
    forest: Loaded[Forest]
    bart: Loaded[Bart] | None

    @property
    def version(self) -> str:
        return (self.bart or self.forest).version


ChooseModels = Callable[[Language, Method, str | None], Awaitable[Models]]


class Engine:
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
        self.models: list[LiveModel[Any]] = [*self._forests.values(), *self._barts.values()]
        # Separate queues, so that an extractive request never waits for BART.
        self.quick = Workers("summarizer", capacity=512, threads=2)
        self.slow = Workers("summarizer-bart", capacity=32, stuck_after_seconds=1800)

    def live_model(self, language: Language, method: Method) -> LiveModel[Any]:
        """The model whose version a reply names, and a request may pin."""
        return self._forests[language] if method == "extractive" else self._barts[language]

    async def choose(self, language: Language, method: Method, version: str | None) -> Models:
        if method == "extractive":
            return Models(await self._forests[language].get(version), None)
        bart = await self._barts[language].get(version)
        return Models(await self._forests[language].get(), bart)

    async def summarize(
        self, request: SummarizeRequest, choose: ChooseModels | None = None
    ) -> SummarizeReply:
        async with aclosing(self.steps(request, choose)) as steps:
            [reply] = [step async for step in steps if isinstance(step, SummarizeReply)]
        return reply

    async def steps(
        self, request: SummarizeRequest, choose: ChooseModels | None = None
    ) -> AsyncGenerator[Step, None]:
        """Each sentence when it is final, then the reply. Closing this stops the work."""
        text, declared = request.text, request.language
        language = obvious_language(text, declared) or await self.quick.run(
            resolve_language, text, declared
        )
        if request.method == "abstractive":
            methods.check_abstractive_size(text)
        models = await (choose or self.choose)(language, request.method, request.model_version)
        work = partial(_steps, request, language, models)
        if models.bart is None:
            for step in await self.quick.run(list, work(lambda: False)):
                yield step
            return
        async with aclosing(self.slow.stream(work)) as stream:
            async for step in stream:
                yield step


def _steps(
    request: SummarizeRequest, language: Language, models: Models, cancelled: IsCancelled
) -> Generator[Step, None, None]:
    document = Document.read(request.text, language, request.title)
    budget = Budget(request.max_words, request.max_sentences)
    ratings = models.forest.model.rate(document)
    draft = Draft(document, budget)
    if models.bart is None:
        yield from methods.extractive(ratings, budget, draft)
    else:
        method = methods.hybrid if request.method == "hybrid" else methods.abstractive
        writer = Writer(models.bart.model, language, request.beams, cancelled)
        yield from method(ratings, budget, draft, writer)
    yield SummarizeReply(
        summary=draft.text(),
        method=request.method,
        language=language,
        sentences=draft.sentences,
        warnings=draft.warnings,
        model_version=models.version,
    )
