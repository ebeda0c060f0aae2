import asyncio
import threading
from contextlib import aclosing

from core.live import Loaded
from core.manifest import Manifest
from services.summarizer.catalog import Models
from services.summarizer.engine import Engine
from services.summarizer.schemas import SummarizeRequest
from tests.services.summarizer.test_methods import COST, FERRY, ScriptedBart
from tests.services.summarizer.texts import ENGLISH


class EndlessBart(ScriptedBart):
    """Writes two sentences, and then works on until it is told to stop."""

    def __init__(self):
        super().__init__()
        self.stopped = threading.Event()

    def generate(self, text, cancelled, **_):
        yield f"{FERRY} {COST}"
        while not cancelled():
            self.stopped.wait(0.01)
        self.stopped.set()


def test_a_sentence_arrives_early_extractive_does_not_wait_and_leaving_stops_bart(home, forest):
    engine, bart = Engine(), EndlessBart()
    manifest = Manifest(name="summarizer/test", kind="test")

    async def choose(language, method, version):
        return Models(
            method, Loaded(forest, manifest), Loaded(bart, manifest) if method == "hybrid" else None
        )

    async def leave_after_one_sentence():
        request = SummarizeRequest(text=ENGLISH, method="hybrid")
        async with aclosing(engine.steps(request, choose)) as steps:
            assert (await anext(steps)).text == FERRY
            assert (await engine.summarize(SummarizeRequest(text=ENGLISH), choose)).summary
            assert not bart.stopped.is_set()

    asyncio.run(leave_after_one_sentence())
    assert bart.stopped.wait(60)
