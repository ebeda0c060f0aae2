"""What the model reads of each article: all of it, or the forest's sentences."""

from collections.abc import Sequence
from typing import Literal

from core.errors import Problem
from core.store import ModelStore
from services.summarizer.corpus import Article
from services.summarizer.extractive import read_brief
from services.summarizer.forest import Forest
from services.summarizer.lexicon import Language
from services.summarizer.methods import hybrid_sentences
from services.summarizer.passages import Passage
from services.summarizer.schemas import SummarizeRequest

Source = Literal["article", "forest"]


def sources(articles: Sequence[Article], source: Source, language: Language) -> list[str]:
    if source == "article":
        return [article.text for article in articles]
    forest = _live_forest(language)
    requests = (SummarizeRequest.model_construct(text=a.text, title=a.title) for a in articles)
    return [Passage(hybrid_sentences(read_brief(one, language, forest))).text for one in requests]


def _live_forest(language: Language) -> Forest:
    store, name = ModelStore.from_settings(), f"summarizer/forest-{language}"
    if (version := store.live_version(name)) is None:
        detail = f"source=forest needs a live {name}. Run `quartet prepare`."
        raise Problem(422, "no_live_forest", detail, "/options/source")
    folder, _ = store.fetch(name, version)
    return Forest(folder)
