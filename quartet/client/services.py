"""The four services. Keyword options are the API's optional fields."""

from collections.abc import Generator, Mapping, Sequence
from typing import Any, Literal, Unpack, cast

from quartet.client import types
from quartet.client.batch import Batch
from quartet.client.transport import File, Transport, form, json_body, opened

Answers = Sequence[int | str | None]
SummaryEvent = (
    tuple[Literal["sentence"], types.SummarySentence] | tuple[Literal["done"], types.SummarizeReply]
)


class _Service:
    name: str

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def _post(self, route: str, body: Mapping[str, Any]) -> Any:
        return self._transport.call("POST", f"/v1/{self.name}/{route}", **json_body(body))

    def _upload(self, route: str, file: File, fields: Mapping[str, Any]) -> Any:
        with opened(file) as upload:
            path = f"/v1/{self.name}/{route}"
            return self._transport.call("POST", path, data=form(fields), files={"file": upload})


class Phq9(_Service):
    name = "phq9"

    def score(self, answers: Answers, **options: Unpack[types.ScoreOptions]) -> types.ScoreReply:
        return cast(types.ScoreReply, self._post("score", {"answers": answers, **options}))

    def estimate(
        self, answers: Answers, **options: Unpack[types.EstimateOptions]
    ) -> types.EstimateReply:
        return cast(types.EstimateReply, self._post("estimate", {"answers": answers, **options}))

    def next(self, answers: Answers, **options: Unpack[types.NextOptions]) -> types.NextReply:
        return cast(types.NextReply, self._post("next", {"answers": answers, **options}))

    def fhir(self, response: Mapping[str, Any], *, items: Sequence[str] = ()) -> dict[str, Any]:
        """A Bundle of Observations for a QuestionnaireResponse. `items` are its nine linkIds."""
        request = {"params": {"items": list(items)}, **json_body(response)}
        return cast(dict[str, Any], self._transport.call("POST", "/v1/phq9/fhir", **request))

    def cohort(self, file: File, **options: Unpack[types.CohortOptions]) -> types.CohortReply:
        return cast(types.CohortReply, self._upload("cohort", file, options))

    def cohort_report(self, file: File, **options: Unpack[types.CohortOptions]) -> str:
        """The same analysis as a self-contained HTML page."""
        return cast(str, self._upload("cohort", file, {**options, "format": "html"}))

    def batch(
        self, file: File, **options: Unpack[types.Phq9BatchOptions]
    ) -> Batch[types.Phq9BatchLine]:
        return Batch(self._transport, self.name, file, options)


class DepressionText(_Service):
    name = "depression-text"

    def classify(
        self, texts: Sequence[str], **options: Unpack[types.ClassifyOptions]
    ) -> types.ClassifyReply:
        listed = [texts] if isinstance(texts, str) else texts
        return cast(types.ClassifyReply, self._post("classify", {"texts": listed, **options}))

    def batch(
        self, file: File, **options: Unpack[types.DepressionTextBatchOptions]
    ) -> Batch[types.DepressionTextBatchLine]:
        return Batch(self._transport, self.name, file, options)


class Summarizer(_Service):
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

    def evaluate(self, file: File, **options: Unpack[types.EvaluateOptions]) -> types.EvaluateReply:
        return cast(types.EvaluateReply, self._upload("evaluate", file, options))

    def batch(
        self, file: File, **options: Unpack[types.SummarizerBatchOptions]
    ) -> Batch[types.SummarizerBatchLine]:
        return Batch(self._transport, self.name, file, options)


class Battery(_Service):
    name = "battery"

    def predict(
        self,
        nominal_capacity_ah: float,
        cycles: Sequence[Mapping[str, float | None]],
        **options: Unpack[types.PredictOptions],
    ) -> types.PredictReply:
        """Each cycle has `cycle`, `discharge_capacity_ah` and any other signals."""
        body = {"nominal_capacity_ah": nominal_capacity_ah, "cycles": cycles, **options}
        return cast(types.PredictReply, self._post("predict", body))

    def batch(
        self, file: File, **options: Unpack[types.BatteryBatchOptions]
    ) -> Batch[types.BatteryBatchLine]:
        return Batch(self._transport, self.name, file, options)
