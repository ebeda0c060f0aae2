"""Queues each request for a thread of the right kind."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from functools import partial

from core.workers import Workers
from services.summarizer.catalog import Catalog, ChooseModels
from services.summarizer.language import obvious_language, resolve_language
from services.summarizer.lexicon import Language
from services.summarizer.methods import check_abstractive_size
from services.summarizer.schemas import SummarizeReply, SummarizeRequest
from services.summarizer.summarizing import Step, summarize


class Engine:
    def __init__(self) -> None:
        self.catalog = Catalog()
        # Separate queues, so that an extractive request never waits for BART.
        self.quick = Workers("summarizer", capacity=512, threads=2)
        self.slow = Workers("summarizer-bart", capacity=32, stuck_after_seconds=1800)

    async def language(self, text: str, declared: Language | None) -> Language:
        return obvious_language(text, declared) or await self.quick.run(
            resolve_language, text, declared
        )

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
            check_abstractive_size(request.text)
        choose = choose or self.catalog.choose
        models = await choose(language, request.method, request.model_version)
        work = partial(summarize, request, language, models)
        if models.bart is None:
            for step in await self.quick.run(list, work()):
                yield step
            return
        async with aclosing(self.slow.stream(work)) as stream:
            async for step in stream:
                yield step
