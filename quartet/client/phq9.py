"""The PHQ-9 service."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack, cast

from quartet.client import types
from quartet.client.batch import Batch
from quartet.client.service import Service
from quartet.client.transport import File, json_body

Answers = Sequence[int | str | None]


class Phq9(Service):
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
