"""From a reader's chunks to blocks of lines."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from core.batch.items import Item
from core.batch.lines import Count, block_of
from core.batch.reading import Chunk, Reader
from core.errors import Problem
from core.results.blocks import ResultBlock
from core.schemas import Notice

Input = TypeVar("Input")

_OVERLOAD_PAUSE_SECONDS = 0.2


@dataclass(frozen=True)
class Answerer(Generic[Input]):
    """One model version, held for a whole batch. `answer` gives an outcome for each input.

    `warnings` are the model's own. They are read after the last item.
    """

    model_version: str | None
    answer: Callable[[list[Input]], Awaitable[Sequence[BaseModel | Exception]]]
    warnings: Sequence[Notice] = ()


async def inputs_are_results(inputs: list[Any]) -> list[Any]:
    return inputs


async def answered(
    reader: Reader[Any], chunk: Chunk | None, answerer: Answerer[Any], count: Count
) -> AsyncGenerator[ResultBlock, None]:
    """The blocks from `chunk` on. Whatever stops the batch is raised after the lines before it."""
    index = reader.upload.form.start
    while chunk is not None:
        if isinstance(chunk, list):
            outcomes = await _answer(answerer, chunk)
            final = list(takewhile(_is_final, outcomes))
            for outcome in final:
                count(outcome, 1)
            if final:
                yield await reader.run(block_of, index, chunk[: len(final)], final)
            if len(final) < len(outcomes):
                raise outcomes[len(final)]
        else:
            yield chunk
        index += len(chunk if isinstance(chunk, list) else chunk["codes"])
        chunk = await reader.take()


def _is_final(outcome: object) -> bool:
    """A 503 is no fault of its item's: the batch stops, so that the item can be sent again."""
    return not (isinstance(outcome, Problem) and outcome.status == 503)


async def _answer(answerer: Answerer[Input], chunk: list[Item[Input]]) -> list[Any]:
    """An outcome for each item. A busy service slows a batch down and doesn't fail it."""
    outcomes: list[Any] = [item.input for item in chunk]
    waiting = [at for at, given in enumerate(outcomes) if not isinstance(given, Problem)]
    while waiting:
        try:
            answers = await answerer.answer([outcomes[at] for at in waiting])
        except Problem as problem:
            if problem.code != "overloaded":
                raise
            answers = [problem] * len(waiting)
        refused = []
        for at, answer in zip(waiting, answers, strict=True):
            if isinstance(answer, Problem) and answer.code == "overloaded":
                refused.append(at)
            else:
                outcomes[at] = answer
        if waiting := refused:
            await asyncio.sleep(_OVERLOAD_PAUSE_SECONDS)
    return outcomes
