"""What the model reads of each article: all of it, or the forest's sentences."""

from collections.abc import Sequence
from typing import Literal

from core.errors import Problem
from core.store import ModelStore
from services.summarizer.corpus import Article
from services.summarizer.document import Document
from services.summarizer.forest import Forest
from services.summarizer.lexicon import Language
from services.summarizer.selection import Budget, select

Source = Literal["article", "forest"]


def sources(articles: Sequence[Article], source: Source, language: Language) -> list[str]:
    if source == "article":
        return [article.text for article in articles]
    forest = _live_forest(language)
    documents = (Document.read(each.text, language, each.title) for each in articles)
    return [
        " ".join(d.sentences[i].text for i in select(forest.rate(d), Budget(200)))
        for d in documents
    ]


def _live_forest(language: Language) -> Forest:
    store, name = ModelStore.from_settings(), f"summarizer/forest-{language}"
    if (version := store.live_version(name)) is None:
        detail = f"source=forest needs a live {name}. Run `quartet prepare`."
        raise Problem(422, "no_live_forest", detail, "/options/source")
    folder, _ = store.fetch(name, version)
    return Forest(folder)
