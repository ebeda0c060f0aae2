"""Made-up cases that any sound forest gets right, whatever it was trained on."""

from statistics import fmean

from services.summarizer.document import Document
from services.summarizer.examples import EXAMPLES
from services.summarizer.forest import Forest
from services.summarizer.lexicon import Language
from services.summarizer.selection import Budget, select

# Asides that could stand in any story, and words that only its main point has.
_ASIDES: dict[Language, tuple[str, ...]] = {
    "en": (
        "Nobody could say much more about all of it.",
        "There was not a lot else to be done by then.",
        "Some would have liked to be there as well.",
    ),
    "id": (
        "Tidak ada lagi yang bisa dikatakan oleh siapa pun.",
        "Ada juga yang hanya ingin tahu saja.",
        "Belum ada yang lain untuk saat ini.",
    ),
}
_MAIN_POINT: dict[Language, str] = {"en": "harbour bridge", "id": "jembatan pelabuhan"}


def behaviours(forest: Forest) -> dict[str, float]:
    language = forest.settings.language
    story = [one.text for one in Document.read(EXAMPLES[language], language).sentences]

    def summary(sentences: list[str], budget: Budget) -> str:
        document = Document.read(" ".join(sentences), language)
        return " ".join(document.sentences[at].text for at in select(forest.rate(document), budget))

    padded = [
        (aside, [*story[:place], aside, *story[place:]])
        for aside in _ASIDES[language]
        for place in (3, len(story))
    ]
    return {
        "a news story's main point is in its three best sentences": fmean(
            _MAIN_POINT[language] in summary(text, Budget(sentences=3)) for _, text in padded
        ),
        "an empty aside is left out": fmean(
            aside not in summary(text, Budget(sentences=2)) for aside, text in padded
        ),
    }
