"""Queues each request for a thread of the right kind."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from functools import partial

from core.threads import Threads
from services.summarizer.catalog import Catalog, ChooseModels
from services.summarizer.checking import check
from services.summarizer.language import obvious_language, resolve_language
from services.summarizer.lexicon import Language
from services.summarizer.methods import check_abstractive_size
from services.summarizer.schemas import CheckReply, CheckRequest, SummarizeReply, SummarizeRequest
from services.summarizer.summarizing import Step, summarize


class Engine:
    def __init__(self) -> None:
        self.catalog = Catalog()
        # Separate queues, so that a request never waits for a model that it does not need.
        self.quick = Threads("summarizer", capacity=512, threads=2, spare_threads=2)
        self._checks = Threads(
            "summarizer-check", capacity=64, threads=2, spare_threads=2, stuck_after_seconds=600
        )
        # These threads mostly wait, while BART's scheduler decodes for all of them at once.
        self._writers = Threads(
            "summarizer-bart", capacity=64, threads=10, spare_threads=22, stuck_after_seconds=1800
        )
        self.queues = [self.quick, self._checks, self._writers]

    async def language(self, text: str, declared: Language | None) -> Language:
        return obvious_language(text, declared) or await self.quick.run(
            resolve_language, text, declared
        )

    async def check(self, request: CheckRequest) -> CheckReply:
        language = await self.language(request.text, request.language)
        model = await self.catalog.checker(language, request.model_version)
        return await self._checks.run(check, request, language, model)

    async def summarize(
        self, request: SummarizeRequest, choose: ChooseModels | None = None
    ) -> SummarizeReply:
        async with aclosing(self.steps(request, choose)) as steps:
            [reply] = [step async for step in steps if isinstance(step, SummarizeReply)]
        return reply

    async def summarize_all(
        self, requests: Sequence[SummarizeRequest], choose: ChooseModels | None = None
    ) -> list[SummarizeReply | Exception]:
        """An outcome for each. They are queued together, so BART decodes them together."""

        async def outcome(request: SummarizeRequest) -> SummarizeReply | Exception:
            try:
                return await self.summarize(request, choose)
            except Exception as error:
                return error

        return await asyncio.gather(*map(outcome, requests))

    async def steps(
        self, request: SummarizeRequest, choose: ChooseModels | None = None
    ) -> AsyncGenerator[Step, None]:
        """Each sentence when it is final, then the reply. Closing this stops the work."""
        language = await self.language(request.text, request.language)
        if request.method == "abstractive":
            check_abstractive_size(request)
        choose = choose or self.catalog.choose
        models = await choose(language, request.method, request.model_version)
        work = partial(summarize, request, language, models)
        if models.bart is None:
            for step in await self.quick.run(list, work()):
                yield step
            return
        async with aclosing(self._writers.stream(work)) as stream:
            async for step in stream:
                yield step
