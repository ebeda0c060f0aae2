"""A process for each core, as threads would take turns at the extractive rows of a file."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from itertools import chain
from multiprocessing.connection import Connection

from core.children.process import Child
from core.cpu import usable_cores
from core.errors import Problem, internal_error
from core.threads import Threads
from services.summarizer.catalog import Models
from services.summarizer.lexicon import Language
from services.summarizer.schemas import SummarizeReply, SummarizeRequest
from services.summarizer.summarizing import summarize

ROWS_A_TURN = 8
SECONDS_A_TURN = 120
_NICE = 2  # Single requests go first.

Job = tuple[SummarizeRequest, Language]
Outcome = SummarizeReply | Exception

log = logging.getLogger(__name__)


class Crew:
    """Each thread starts its process when it is first needed, and keeps it."""

    def __init__(self) -> None:
        self.size = usable_cores()
        self.queue = Threads(
            "summarizer-files",
            capacity=4096,
            threads=self.size,
            stuck_after_seconds=2 * SECONDS_A_TURN,
        )
        self._own = threading.local()

    async def summarize(self, jobs: Sequence[Job], models: dict[Language, Models]) -> list[Outcome]:
        turns = (jobs[at : at + ROWS_A_TURN] for at in range(0, len(jobs), ROWS_A_TURN))
        done = await asyncio.gather(*(self.queue.run(self._turn, one, models) for one in turns))
        return list(chain.from_iterable(done))

    def _turn(self, jobs: Sequence[Job], models: dict[Language, Models]) -> list[Outcome]:
        own = self._own
        if not hasattr(own, "child") or not own.child.is_alive:
            if hasattr(own, "child"):
                own.child.close()
            own.child, own.versions = Child(_serve, nice=_NICE, preload=("wordfreq",)), {}
        new = {key: one for key, one in models.items() if own.versions.get(key) != one.version}
        own.versions |= {language: one.version for language, one in new.items()}
        own.child.send((new, jobs))
        outcomes: list[Outcome] = own.child.receive(SECONDS_A_TURN)
        return outcomes


def _serve(connection: Connection) -> None:
    models: dict[Language, Models] = {}
    while True:
        new, jobs = connection.recv()
        models |= new
        connection.send(
            [_outcome(request, language, models[language]) for request, language in jobs]
        )


def _outcome(request: SummarizeRequest, language: Language, models: Models) -> Outcome:
    try:
        steps = summarize(request, language, models)
        return next(step for step in steps if isinstance(step, SummarizeReply))
    except Problem as problem:
        return problem
    except Exception as error:  # Its message could quote the text.
        log.error("Summarising a row failed with %s.", type(error).__name__)
        return internal_error()
