"""How common each word is in its language as a whole."""

from collections.abc import Collection
from functools import cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from services.summarizer.lexicon import Language

RAREST = 2.5  # The lists end at 3: one word in a million.


def zipf(words: Collection[str], language: Language) -> NDArray[np.float64]:
    """For each lower-case word, log10 of its count in a billion words."""
    return np.fromiter(map(levels(language).get, words, repeat(RAREST)), np.float64, len(words))


@cache
def levels(language: Language) -> dict[str, float]:
    """The `zipf` of each listed word."""
    from wordfreq import available_languages, read_cBpack

    bands = read_cBpack(available_languages("small")[language])
    steps = (9 - number / 100 for number in range(len(bands)))
    return {word: level for level, band in zip(steps, bands, strict=True) for word in band}
