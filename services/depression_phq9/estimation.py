"""Band probabilities for an incomplete form."""

import numpy as np

from core.errors import Problem
from core.schemas import Notice
from services.depression_phq9 import scoring
from services.depression_phq9.demographics import age_group
from services.depression_phq9.features import (
    Forms,
    answer_codes,
    decode_image,
    demographic_codes,
)
from services.depression_phq9.instrument import ITEMS, SEVERITIES
from services.depression_phq9.model import Estimator
from services.depression_phq9.schemas import Demographics, EstimateReply, EstimateRequest

FEW_ANSWERS = 4
UNSURE_BELOW = 0.6


def estimate(model: Estimator, version: str, form: EstimateRequest) -> EstimateReply:
    missing = scoring.missing_items(form.answers)
    text = (form.text or "").strip()
    for field, given, read in (
        ("text", text, model.reads_text),
        ("image", form.image, model.reads_images),
    ):
        if given and not read:
            detail = f"This model was not trained on any {field}, so it cannot use one."
            raise Problem(422, "unsupported_input", detail, f"/{field}")
    if len(missing) == ITEMS and not (text or form.image):
        raise Problem(422, "no_answers", "An estimate needs at least one answer.", "/answers")

    prediction = model.predict(
        Forms(
            answer_codes([form.answers]),
            demographic_codes(_levels(form.demographics or Demographics()))[None],
            np.array([text], object),
            decode_image(form.image)[None] if form.image else None,
        )
    )
    bands = prediction.bands[0]
    flag = scoring.self_harm(form.answers)
    lowest, highest = scoring.total_range(form.answers)
    warnings = scoring.self_harm_notices(flag) + _doubts(ITEMS - len(missing), bands.max())
    if text and model.reads_text and model.tokenizer.encode(text).overflowing:
        warnings.append(Notice(code="text_cut", message="Only the start of the text was read."))
    return EstimateReply(
        severity=SEVERITIES[bands.argmax()],
        probabilities=dict(zip(SEVERITIES, bands.tolist(), strict=True)),
        probability_10_or_more=min(prediction.positive[0], 1.0),
        self_harm=flag,
        missing_items=missing,
        lowest_total=lowest,
        highest_total=highest,
        model_version=version,
        warnings=warnings,
    )


def _levels(person: Demographics) -> list[str | None]:
    age = None if person.age is None else age_group(person.age)
    return [age, person.sex, person.education, person.income, person.marital_status]


def _doubts(answered: int, confidence: float) -> list[Notice]:
    doubts = []
    if answered <= FEW_ANSWERS:
        message = (
            "With most answers missing, the estimate leans on the population that the model was "
            "trained on, and can be too low for someone seeking care."
        )
        doubts.append(Notice(code="few_answers", message=message))
    if confidence < UNSURE_BELOW:
        message = "No band is clearly the likeliest. Read the probabilities, not only the severity."
        doubts.append(Notice(code="uncertain", message=message))
    return doubts
