"""What an editor wants of each kind of text, where no training summary teaches it.

Each rule scales the forest's scores. It runs only on texts whose vocabulary could match it.
"""

import re
from collections.abc import Iterable
from itertools import product

import numpy as np

from services.summarizer.document import Document, Floats
from services.summarizer.sentences import Sentence
from services.summarizer.words import tokens

FEWEST_FINANCIAL_SENTENCES = 6
BRIEF_WORDS = 100
ASIDE = 0.8  # The share of a sentence's content words that the text uses nowhere else.

Rules = tuple[tuple[re.Pattern[str], float], ...]


def _rules(*rules: tuple[str, float]) -> Rules:
    return tuple((re.compile(pattern), factor) for pattern, factor in rules)


_MEETING = _rules(
    (
        r"(?i)\b(?:we|they|committee|board|council)(?:'ve| have| has| all)? (?:decided|agreed?)"
        r"|decision (?:is|was)|(?:is|was|are) (?:agreed|approved|carried|adopted|rejected)\b"
        r"|action item|next steps?|deadline|by (?:mon|tues|wednes|thurs|fri)day|go (?:for|with) "
        r"|(?:purpose|goal|aim) of|main (?:item|topic|thing)|sepakat|putuskan|keputusan|disetujui",
        1.6,
    ),
    (r"(?i)\b(?:we|I) (?:will|shall)\b|\b(?:kita|kami|saya) akan\b", 1.15),
    (r"(?i)\b(?:welcome|thanks?|apologies|I don't know|I mean|I guess|sort of|or whatever)\b", 0.7),
)
_BROKEN_SPEECH = re.compile(r"\{disfmarker\}|\{gap\}|\w(?:--|—)(?: |$)|(?i:\[inaudible)")
_LAW = _rules(
    (r"may be cited as", 3),
    (r"\b(?:shall|may not|must|is authorized|It is unlawful|purposes? of this Act)\b", 1.4),
    (r"\b(?:by striking|by inserting|redesignat|table of (?:sections|contents))", 0.4),
    (r"amendments? made by|The term ``|The term [\"“`]|shall take effect", 0.5),
)
_MEASURES = frozenset(
    {"revenue", "revenues", "earnings", "sales", "eps", "ebitda", "ffo", "income"}
)
_FIGURE = r"(?=.*(?:[$€£] ?\d|\d ?(?:%|percent|million|billion)))"
_RESULTS = _rules(
    (rf"(?i)^{_FIGURE}", 1.5),
    (rf"(?i)^{_FIGURE}.*\b(?:revenues?|earnings|sales|net (?:income|loss)|ebitda|ffo)\b", 1.6),
    (rf"(?i)^{_FIGURE}.*\b(?:per (?:diluted |common )?share|eps)\b", 1.6),
    (rf"(?i)^{_FIGURE}.*\b(?:expect\w*|guidance|outlook|rais\w+|total|consolidated)\b", 1.3),
)
_BY_KEY_WORD: dict[frozenset[str], Rules] = {
    # A photograph's caption that was scraped into the story.
    frozenset({"left", "right", "pictured", "photo"}): _rules(
        (
            r"[,(] ?(?:left|right|center|centre)[,)]|[,(] ?pictured\b|\bis pictured\b"
            r"|(?i:\bin this .{0,30}photo)",
            0.3,
        )
    ),
    # Someone else's work.
    frozenset({"al"}): _rules((r"\bet al\b|\(\d{4}[a-z]?\)|, \d{4}[a-z]?[;)]", 0.7)),
}


def by_conventions(document: Document, scores: Floats, features: dict[str, Floats]) -> Floats:
    rules: Rules = ()
    if document.is_law:
        # A law does not put its main point first, as the forest expects.
        scores = np.sqrt(scores * scores.mean()) * (0.5 + features["key_density"])
        rules = _LAW
    elif _reports_results(document):
        rules = _RESULTS
    elif document.is_spoken:
        scores = scores * list(map(_fluency, document.sentences))
        rules = _MEETING
    elif document.total_words < BRIEF_WORDS:
        # The forest has seen few texts this short, whose other sentences all hang on the first.
        scores = scores * np.where(np.arange(len(scores)) == document.is_heading.argmin(), 3, 1)
    elif document.language == "en":  # Indonesian summaries keep the opening, asides and all.
        is_aside = features["one_off_words"] >= ASIDE
        is_aside[document.is_heading.argmin()] = False
        scores = scores * np.where(is_aside, 0.5, 1)
    scores = scores.copy()
    if abstract := document.abstract:
        scores[abstract] *= 4
        scores[abstract[0]] *= 1.5
    _apply(rules, document, range(len(scores)), scores)
    for words, own in _BY_KEY_WORD.items():
        if any(word in document.vocabulary for word in words):
            having = document.owner[document.among(words)[document.term]]
            _apply(own, document, set(having.tolist()), scores)
    return scores


def _apply(rules: Rules, document: Document, places: Iterable[int], scores: Floats) -> None:
    for place, (pattern, factor) in product(places, rules):
        if pattern.search(document.sentences[place].wording):
            scores[place] *= factor


def _fluency(sentence: Sentence) -> float:
    """What was hard to say is hard to read, even without its filler."""
    kept = len(tokens(sentence.wording)) / len(tokens(sentence.text))
    return float((0.7 ** len(_BROKEN_SPEECH.findall(sentence.text))) * (1 + kept**4) / 2)


def _reports_results(document: Document) -> bool:
    """A company's call on its quarter, whose point is in its figures."""
    if "quarter" not in document.vocabulary:
        return False
    quarters = document.spread[document.vocabulary["quarter"]]
    measures = document.spread @ document.among(_MEASURES)
    fewest = max(FEWEST_FINANCIAL_SENTENCES, len(document.sentences) // 30)
    return bool(measures >= fewest and 2 * quarters >= fewest)
