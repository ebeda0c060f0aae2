"""How well a crisis model sorts labelled texts, beside a model of words and their parts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from services.depression_text.crisis import LIKELY, POSSIBLE, CrisisModel
from trainer.recipes.depression_text.data import Texts
from trainer.recipes.depression_text.evaluation import Floats

GROUP_HEADER = ("Texts", "Number", "likely", "possible or likely")


def word_model() -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline, make_union

    return make_pipeline(
        make_union(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True),
        ),
        LogisticRegression(C=4, class_weight="balanced", solver="liblinear"),
    )


def dangers(model: CrisisModel, texts: Sequence[str]) -> Floats:
    return np.array([max(one.probability for one in readings) for readings in model.read(texts)])


def group_rows(texts: Texts, probabilities: Floats, label: int) -> list[Sequence[str]]:
    groups = defaultdict(list)
    for text, probability in zip(texts, probabilities, strict=True):
        if text.label == label:
            groups[text.source or "all"].append(probability)
    return [
        (name, str(len(ones)), *(f"{np.mean(np.array(ones) >= t):.1%}" for t in (LIKELY, POSSIBLE)))
        for name, ones in sorted(groups.items())
    ]
