"""The PHQ-9 service."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack, cast

import httpx

from quartet.client import types
from quartet.client.batch import Batch
from quartet.client.packing import Files
from quartet.client.service import Service
from quartet.client.transport import File, form, json_body, opened

Answers = Sequence[int | str | None]
Office = Literal["docx", "xlsx"]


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

    def inspect(self, file: File, **options: Any) -> types.InspectReply:
        return cast(types.InspectReply, self._analyse("inspect", file, options).json())

    def cohort(self, file: File, **options: Unpack[types.CohortOptions]) -> types.CohortReply:
        return cast(types.CohortReply, self._analyse("cohort", file, options).json())

    def cohort_report(self, file: File, **options: Unpack[types.CohortOptions]) -> str:
        """The same analysis as a self-contained HTML page."""
        return self._analyse("cohort", file, {**options, "format": "html"}).text

    def cohort_document(
        self, file: File, format: Office, **options: Unpack[types.CohortOptions]
    ) -> bytes:
        """The same report as a Word or Excel file's content."""
        return self._analyse("cohort", file, {**options, "format": format}).content

    def outcomes(self, file: File, **options: Unpack[types.OutcomesOptions]) -> types.OutcomesReply:
        return cast(types.OutcomesReply, self._analyse("outcomes", file, options).json())

    def outcomes_report(self, file: File, **options: Unpack[types.OutcomesOptions]) -> str:
        return self._analyse("outcomes", file, {**options, "format": "html"}).text

    def outcomes_document(
        self, file: File, format: Office, **options: Unpack[types.OutcomesOptions]
    ) -> bytes:
        return self._analyse("outcomes", file, {**options, "format": format}).content

    def batch(
        self, file: Files, **options: Unpack[types.Phq9BatchOptions]
    ) -> Batch[types.Phq9BatchLine]:
        return Batch(self._transport, self.name, file, _fields(options))

    def _analyse(self, route: str, file: File, options: Mapping[str, Any]) -> httpx.Response:
        path, fields = f"/v1/{self.name}/{route}", form(_fields(options))
        with (
            opened(file) as upload,
            self._transport.open("POST", path, data=fields, files={"file": upload}) as response,
        ):
            response.read()
            return response


def _fields(options: Mapping[str, Any]) -> dict[str, Any]:
    """A form has no nested values, so an `answer_map` given as a dictionary goes as JSON."""
    return {name: json.dumps(v) if isinstance(v, dict) else v for name, v in options.items()}
