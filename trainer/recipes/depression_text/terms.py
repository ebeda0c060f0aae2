"""Stop-word removal and lemmatisation, and the TF-IDF and Word2Vec vectors built on them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from core.errors import Problem
from services.depression_text.vectors import TERM_VALUES_FILE, TERMS_FILE
from trainer.recipes.depression_text.classifiers import Matrix
from trainer.recipes.depression_text.data import Texts

# A word of one text alone says nothing of others, and could identify its writer.
_LEAST_TEXTS = 2
# On scikit-learn's stop list, but not empty of meaning here.
_KEPT = {"alone", "cry", "empty", "myself", "never", "nobody", "nothing"}


@cache
def _lemmas() -> dict[str, str]:
    """Lemmas by spelling, from the dictionary that ships with simplemma. "" for a stop word."""
    from simplemma.strategies import DefaultDictionaryFactory
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stop_words = ENGLISH_STOP_WORDS - _KEPT
    lemmas = {
        form: "" if lemma in stop_words else lemma.lower()
        for form, lemma in DefaultDictionaryFactory().get_dictionary("en").items()
        if form.islower() and form.isalpha()
    }
    return lemmas | dict.fromkeys(stop_words, "")


def terms_of(words: str) -> list[str]:
    lemmas = _lemmas()
    return [lemma for word in words.split() if (lemma := lemmas.get(word, word))]


def _save(folder: Path, index: dict[str, int], values: Any) -> None:
    lemmas = {term: term for term in index} | _lemmas()
    spellings = {form: int(index[lemma]) for form, lemma in lemmas.items() if lemma in index}
    (folder / TERMS_FILE).write_text(json.dumps(spellings, sort_keys=True))
    np.save(folder / TERM_VALUES_FILE, np.asarray(values, np.float32))


def _fitted_counter(texts: Texts, most_terms: int) -> tuple[Any, Matrix]:
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(
        analyzer=terms_of, min_df=_LEAST_TEXTS, max_features=most_terms, dtype=np.float32
    )
    try:
        return counter, counter.fit_transform(text.words for text in texts)
    except ValueError:
        detail = "The texts have no words in common, apart from stop words."
        raise Problem(422, "too_little_data", detail, "/file") from None


class TfIdfTerms:
    def __init__(self, texts: Texts, most_terms: int) -> None:
        from sklearn.feature_extraction.text import TfidfTransformer

        self._counter, counts = _fitted_counter(texts, most_terms)
        self._weighting = TfidfTransformer(sublinear_tf=True).fit(counts)

    def transform(self, texts: Texts) -> Matrix:
        return self._weighting.transform(self._counter.transform(text.words for text in texts))

    def save(self, folder: Path) -> None:
        _save(folder, self._counter.vocabulary_, self._weighting.idf_)


class Word2VecTerms:
    def __init__(self, texts: Texts, most_terms: int, dimensions: int, seed: int) -> None:
        try:
            from gensim.models import Word2Vec
        except ModuleNotFoundError:
            detail = "word2vec needs gensim, which Quartet installs only on Python 3.13 or older."
            raise Problem(422, "recipe_unavailable", detail, "/recipe") from None

        self._counter, _ = _fitted_counter(texts, most_terms)
        known = self._counter.vocabulary_
        sentences = [[term for term in terms_of(text.words) if term in known] for text in texts]
        # More workers would make the vectors differ from run to run.
        model = Word2Vec(
            sentences, vector_size=dimensions, min_count=1, epochs=10, workers=1, seed=seed
        )
        self._vectors = model.wv[list(self._counter.get_feature_names_out())]

    def transform(self, texts: Texts) -> Matrix:
        # In double precision, as the service does it, so that trees split both alike.
        counts = self._counter.transform(text.words for text in texts).astype(np.float64)
        totals = np.maximum(1, np.asarray(counts.sum(axis=1)))
        return (counts @ self._vectors / totals).astype(np.float32)

    def save(self, folder: Path) -> None:
        _save(folder, self._counter.vocabulary_, self._vectors)
