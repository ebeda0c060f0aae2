"""sumy's LexRank, TextRank and LSA on the texts given as JSON input. Prints summaries and times."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

from nltk import PunktSentenceTokenizer, word_tokenize
from sumy.parsers.plaintext import PlaintextParser
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.summarizers.lsa import LsaSummarizer
from sumy.summarizers.text_rank import TextRankSummarizer
from sumy.utils import get_stop_words

ALGORITHMS = {"LexRank": LexRankSummarizer, "TextRank": TextRankSummarizer, "LSA": LsaSummarizer}


class Tokenizer:
    """The steps of sumy's own, less Punkt's downloaded word lists and its second pass."""

    language = "english"
    to_sentences: Callable[[str], list[str]] = PunktSentenceTokenizer().tokenize

    def to_words(self, sentence: str) -> list[str]:
        return [word for word in word_tokenize(sentence, preserve_line=True) if word[0].isalpha()]


def run(algorithm: Any, texts: list[str], sentences: int) -> dict[str, object]:
    summarizer, tokenizer = algorithm(), Tokenizer()  # Without a stemmer, it is fastest.
    summarizer.stop_words = get_stop_words("english")

    def summarise(text: str) -> str:
        document = PlaintextParser.from_string(text, tokenizer).document
        return " ".join(map(str, summarizer(document, sentences)))

    summarise(texts[0])
    start = time.perf_counter()
    summaries = [summarise(text) for text in texts]
    return {"seconds": time.perf_counter() - start, "summaries": summaries}


if __name__ == "__main__":
    texts, sentences = json.load(sys.stdin), int(sys.argv[1])
    print(json.dumps({name: run(one, texts, sentences) for name, one in ALGORITHMS.items()}))
