"""Labels for posts: the source's own for measuring, and cleaner, rule-made ones for training."""

import re
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from services.depression_text.self_harm import states_self_harm
from trainer.recipes.depression_text.corpus.sources import Post

_SOURCE_LABELS = {
    "reddit_2024": {"depression": 1, "suicidewatch": 1, "casualconversation": 0},
    "ltedi": {"moderate": 1, "severe": 1},  # its third level comes from the same forums
    "depseverity": {"minimum": 0},
    "kaggle": {"1": 1, "0": 0},
}
_CUE = re.compile(
    r"\b(depress|suicid|hopeless|worthless|empt(?:y|iness)|numb\b|miser|lonel|pointless|meaningless"
    r"|hate (?:myself|my life)|self (?:hat|loath|harm)|no (?:point|motivation|energy|hope|future)"
    r"|what is the point|a (?:failure|burden|loser)|useless|giv(?:e|en|ing) up|out of bed|unhappy"
    r"|feel(?:ing)? (?:so |really |very )?(?:sad|down|low|nothing|alone)|sadness|anhedonia|despair"
    r"|tired of (?:life|living|everything)|lost (?:all )?(?:interest|hope|motivation)|unmotivated"
    r"|(?:not|never) (?:be |been |feel |felt )?happy|not enjoy any|no one cares|nobody cares)"
)
_OWN = re.compile(
    r"\b(?:my (?:\w+ ){0,2}depressi|i (?:am|feel|was|have|get|got|suffer|struggle|felt) "
    r"(?:(?!she|he|her|his|friend)\w+ ){0,4}(?:depress|suicid))"
)
_OTHERS = re.compile(
    r"\b(?:he|she|his|her|friend|partner|wife|husband|boyfriend|girlfriend|bf|gf|son|daughter"
    r"|sister|brother|mom|dad)s? (?:(?!i |me |my )\w+ ){0,4}(?:depress|suicid)"
)
_THIRD_PERSON = frozenset(["he", "she", "him", "her", "his", "they", "them", "their"])
_FIRST_PERSON = frozenset(["i", "me", "my", "myself"])
_WORRY = re.compile(r"\b(?:anxi|panic|worr|nervous|scared|afraid|fear|ocd|adhd|ptsd|stress)")
DEATH_OR_HARM = re.compile(
    r"\b(?:die|dying|dead|death|suicid|kill|kms|overdos|od\b|noose|rope|hang|harm|sh\b|cut|alive"
    r"|exist|end it|ending it|my life|to live|living|attempt|pills|wake up|be here|goodbye|jump)"
)


def source_label(post: Post) -> int | None:
    """What the source itself says, where that is clear enough to measure against."""
    if post.source == "goemotions":
        return None if {"sadness", "grief"} & set(post.tag.split()) else 0
    return _SOURCE_LABELS[post.source].get(post.tag)


def cue_count(text: str, words: str) -> int:
    return len(set(_CUE.findall(words))) + 2 * states_self_harm(text, words)


def word_model_scores(posts: Sequence[Post]) -> list[float]:
    """Each post's probability under a word model that was fitted without it."""
    # Kaggle's positives mix in anxiety forums and any tweet with the word, so they teach nothing.
    teaching = [
        index
        for index, post in enumerate(posts)
        if post.source not in ("kaggle", "goemotions") and source_label(post) is not None
    ]
    vectors = TfidfVectorizer(ngram_range=(1, 2), min_df=5, sublinear_tf=True).fit_transform(
        post.words for post in posts
    )
    labels = [source_label(posts[index]) for index in teaching]
    model = LogisticRegression(C=4, class_weight="balanced", solver="liblinear")
    scores = model.fit(vectors[teaching], labels).predict_proba(vectors)[:, 1]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores[teaching] = cross_val_predict(
        model, vectors[teaching], labels, cv=folds, method="predict_proba"
    )[:, 1]
    return [float(score) for score in np.asarray(scores)]


def is_about_someone_else(post: Post) -> bool:
    words = post.words.split()
    third = sum(word in _THIRD_PERSON for word in words)
    first = sum(word in _FIRST_PERSON for word in words)
    return (
        third > 0.7 * first
        and bool(_OTHERS.search(post.words))
        and not _OWN.search(post.words)
        and not states_self_harm(post.text, post.words)
    )


def training_label(post: Post, score: float) -> int | None:
    """A label that the source, the cue phrases and the word model support; None if they differ.

    Forums of mixed subjects thus yield both classes in one style, and most hard negatives.
    """
    if is_about_someone_else(post):
        return 0
    cues = cue_count(post.text, post.words)
    worried = len(_WORRY.findall(post.words)) >= 2
    given = source_label(post)
    if post.tag in ("depression", "casualconversation"):
        return given  # The two clearest forums keep their doubtful posts, under a soft label.
    if given == 0:
        return 0 if cues == 0 or (cues == 1 and score < 0.4) else None
    if given == 1 and post.source != "kaggle":
        if cues == 0 and worried:
            return None
        return 1 if cues >= 2 or score > (0.35 if cues else 0.5) else None
    if post.source == "goemotions" or (post.source == "kaggle" and len(post.words.split()) < 30):
        return 1 if cues and (_OWN.search(post.words) or score > 0.85) else None
    if (cues >= 2 and score > 0.6) or (cues == 1 and score > 0.8):
        return 1
    if cues == 0 and post.source != "ltedi" and score < (0.7 if worried else 0.45):
        return 0
    return None


def soft_label(post: Post, label: int, score: float) -> float:
    """Worry and other people's trouble are no signs, yet they rank above small talk."""
    if label:
        return round(0.62 + 0.37 * float(score**0.7), 3)
    everyday = post.source == "goemotions" or post.tag in ("casualconversation", "0")
    return round(0.005 + 0.1 * score**2 if everyday else 0.03 + 0.3 * score, 3)
