"""How long a summary should be when the caller does not say."""

from math import sqrt

from pydantic import BaseModel

from services.summarizer.document import Document

MOST_GROWTH = 6
MOST_SHARE = 0.6
# Each provision of a law matters, so its summary grows in proportion.
LAW_SHARE = 0.14
LAW_WORDS = (120, 300)


class Style(BaseModel):
    """The kind of summary that the training data holds. Defaults are for forests that lack them."""

    round_words: int
    """The default budget for an article."""
    length_offset: float
    """Stands for the reference's length in the F-measure. A smaller one favours brevity."""
    coverage_weight: float
    """How far a subset is judged by the words it covers, rather than by its sentences' scores."""
    article_words: int = 1500
    """Beyond this, the default grows with the square root of the text's length."""
    part_words: int = 1500
    """A longer text shares its budget among parts of this size."""


def default_words(document: Document, style: Style) -> int:
    words = document.total_words
    wanted = style.round_words * growth(words, style.article_words)
    if document.is_law:
        wanted = max(wanted, LAW_WORDS[0], min(LAW_SHARE * words, LAW_WORDS[1]))
    return int(min(wanted, MOST_SHARE * words))


def growth(words: int, article_words: int) -> float:
    return min(max(1.0, sqrt(words / article_words)), MOST_GROWTH)
