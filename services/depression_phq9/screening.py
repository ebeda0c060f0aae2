"""An adaptive screen: ask the most informative question until "10 or more" is settled."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.schemas import Notice
from services.depression_phq9 import scoring
from services.depression_phq9.features import Forms, answer_codes
from services.depression_phq9.instrument import ITEMS, OPTIONS, QUESTIONS, SELF_HARM, Answers
from services.depression_phq9.model import Estimator
from services.depression_phq9.schemas import NextReply, NextRequest

# A missed case costs more than a further question, so a "no" must be far surer than a "yes".
# Both were chosen on NHANES 2005-2016.
NEGATIVE_BELOW = 0.007
POSITIVE_ABOVE = 0.85

_INCONCLUSIVE = Notice(
    code="inconclusive",
    message="No question is left to ask, and the answers given do not settle the screen.",
)
_NOT_VALIDATED = Notice(
    code="not_validated",
    message="This short form is not a validated instrument. Confirm with the full PHQ-9.",
)


class Step(NamedTuple):
    item: int | None  # The index to ask next.
    positive: bool | None
    probability: float


def next_question(model: Estimator, version: str, form: NextRequest) -> NextReply:
    item, positive, probability = step(model, form.answers, {item - 1 for item in form.declined})
    flag = scoring.self_harm(form.answers)
    done = item is None
    warnings = scoring.self_harm_notices(flag) if done or flag else []
    if done and positive is None:
        warnings.append(_INCONCLUSIVE)
    if done and None in form.answers:
        warnings.append(_NOT_VALIDATED)
    return NextReply(
        done=done,
        next_item=None if item is None else item + 1,
        question=None if item is None else QUESTIONS[item],
        screen_positive=positive,
        probability_10_or_more=probability,
        self_harm=flag,
        model_version=version,
        warnings=warnings,
    )


def step(model: Estimator, answers: Answers, declined: Collection[int] = ()) -> Step:
    open_items = [i for i in range(ITEMS) if answers[i] is None and i not in declined]
    # The form as it stands, then with each possible answer to each open item.
    forms = answer_codes([answers]).repeat(1 + OPTIONS * len(open_items), axis=0)
    for position, item in enumerate(open_items):
        forms[1:].reshape(-1, OPTIONS, ITEMS)[position, :, item] = range(OPTIONS)
    prediction = model.predict(Forms.from_answers(forms))
    positive = prediction.positive.clip(max=1)
    now, after = float(positive[0]), positive[1:].reshape(-1, OPTIONS)

    # The training population's low prevalence must not settle a screen on item 9 alone.
    verdict = _verdict(now) if any(a is not None for a in answers[:SELF_HARM]) else None
    if SELF_HARM in open_items:
        # It is asked in any case, so it comes as soon as a "not at all" would end the screen.
        if verdict is not None or _verdict(after[-1, 0]) is not None:
            return Step(SELF_HARM, None, now)
    elif verdict is not None or not open_items:
        return Step(None, verdict, now)
    doubt_left = (prediction.items[0, open_items] * _entropy(after)).sum(axis=1)
    return Step(open_items[doubt_left.argmin()], None, now)


def _verdict(probability: float) -> bool | None:
    if NEGATIVE_BELOW <= probability <= POSITIVE_ABOVE:
        return None
    return probability > POSITIVE_ABOVE


def _entropy(probability: NDArray[np.float64]) -> NDArray[np.float64]:
    both = np.stack([probability, 1 - probability]).clip(min=1e-12)
    return np.asarray(-(both * np.log(both)).sum(axis=0))
