"""The summarizer."""

from collections.abc import Generator
from typing import Literal, Unpack, cast

from quartet.client import types
from quartet.client.batch import Batch
from quartet.client.service import Service
from quartet.client.transport import File, json_body

SummaryEvent = (
    tuple[Literal["sentence"], types.SummarySentence] | tuple[Literal["done"], types.SummarizeReply]
)


class Summarizer(Service):
    name = "summarizer"

    def summarize(
        self, text: str, **options: Unpack[types.SummarizeOptions]
    ) -> types.SummarizeReply:
        return cast(types.SummarizeReply, self._post("summarize", {"text": text, **options}))

    def stream(
        self, text: str, **options: Unpack[types.SummarizeOptions]
    ) -> Generator[SummaryEvent, None, None]:
        """Each `sentence` as it is written, then `done`. Closing this stops the server's work."""
        body = json_body({"text": text, **options, "stream": True})
        events = self._transport.events("POST", "/v1/summarizer/summarize", **body)
        return cast(Generator[SummaryEvent, None, None], events)

    def check(
        self, text: str, summary: str, **options: Unpack[types.CheckOptions]
    ) -> types.CheckReply:
        """Whether `text` supports each sentence of anyone's `summary`."""
        body = {"text": text, "summary": summary, **options}
        return cast(types.CheckReply, self._post("check", body))

    def evaluate(self, file: File, **options: Unpack[types.EvaluateOptions]) -> types.EvaluateReply:
        return cast(types.EvaluateReply, self._upload("evaluate", file, options))

    def batch(
        self, file: File, **options: Unpack[types.SummarizerBatchOptions]
    ) -> Batch[types.SummarizerBatchLine]:
        return Batch(self._transport, self.name, file, options)
