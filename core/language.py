"""The language detector of both text services: how common each word is in each language.

On a few words this is far surer than letter statistics, and a name or a typing error, being rare
everywhere, counts for no language.
"""

import threading
from collections.abc import Sequence
from functools import cache

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

# Those that wordfreq has in the Latin script.
LANGUAGES = (
    "en", "id", "ms", "es", "pt", "fr", "de", "it", "nl", "fil", "tr", "pl", "ro", "sv", "da", "nb",
    "fi", "cs", "sk", "hu", "sh", "vi", "ca", "lt", "lv", "sl", "is",
)  # fmt: skip
_WITH_RARE_WORDS = ("en", "es")  # The others' lists end at one word in a million.
_PER_UNIT = 20
_loading = threading.Lock()


def frequencies(words: Sequence[str]) -> NDArray[np.float32]:
    """A row for each lower-case word, of its Zipf frequency in each of LANGUAGES.

    That is log10 of its count in a billion words, and 0 if it is not listed. Accents are ignored,
    as people leave them out.
    """
    with _loading:
        keys, table = _table()
    wanted = _keys(words)
    rows = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.asarray(table[rows] * (keys[rows] == wanted)[:, None] / np.float32(_PER_UNIT))


def _keys(words: Sequence[str]) -> NDArray[np.int64]:
    return np.fromiter(
        (hash(word if word.isascii() else anyascii(word)) for word in words), np.int64
    )


@cache
def _table() -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """By hash, it takes 45 MB. wordfreq's own dictionaries would take several times that."""
    from wordfreq import available_languages, read_cBpack

    paths = available_languages("small")
    paths = paths | {code: available_languages("large")[code] for code in _WITH_RARE_WORDS}
    lists = []
    for code in LANGUAGES:
        bands = read_cBpack(paths[code])  # Band n holds the words of Zipf frequency 9 - n / 100.
        levels = (9 - np.arange(len(bands)) / 100) * _PER_UNIT
        values = np.repeat(levels.astype(np.uint8), [len(band) for band in bands])
        lists.append((_keys([word for band in bands for word in band]), values))
    keys, rows = np.unique(np.concatenate([own for own, _ in lists]), return_inverse=True)
    table = np.zeros((len(keys), len(LANGUAGES)), np.uint8)
    for column, (own, values) in enumerate(lists):
        own_rows, rows = np.split(rows, [len(own)])
        np.maximum.at(table[:, column], own_rows, values)
    return keys, table
