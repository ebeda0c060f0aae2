"""The PHQ-9 scorer in BentoML, with its logs and metrics off. WORKERS sets its processes."""

import os
from typing import Any

import bentoml

from services.depression_phq9.schemas import ScoreRequest
from services.depression_phq9.scoring import score


@bentoml.service(
    workers=int(os.environ["WORKERS"]),
    logging={"access": {"enabled": False}},
    metrics={"enabled": False},
)
class Scorer:
    @bentoml.api  # type: ignore[untyped-decorator]
    async def predict(self, answers: list[Any]) -> dict[str, Any]:
        return score(ScoreRequest(answers=answers)).model_dump(mode="json")
