"""Where a post's sentences start and end. Offsets count code points, end exclusive."""

import re

Span = tuple[int, int]

_EMOJI = "\u2600-\u27bf\u2b00-\u2bff\ufe0f\u200d\U0001f000-\U0001faff"
_BREAK = re.compile(
    rf"[.!?…][\"'”’)]{{0,3}}[{_EMOJI}]{{0,20}}(?=\s)"
    rf"|[{_EMOJI}](?= [A-Z])"
    r"|(?<=[a-z]{2})[.!?](?=[A-Z])"  # A space that was left out.
    r"|[\n。！？]"
)
_WORD = re.compile(r"\S{1,40}")  # Bounded, as a text may have no spaces at all.


def words_by_sentence(text: str) -> list[list[Span]]:
    ends = [match.end() for match in _BREAK.finditer(text)] + [len(text)]
    sentences = (
        [word.span() for word in _WORD.finditer(text, start, end)]
        for start, end in zip([0, *ends], ends, strict=False)
    )
    return [words for words in sentences if words]


def sentence_spans(text: str, most_words: int = 40, stride: int = 40) -> list[Span]:
    """Posts often have no punctuation, so a long sentence is cut, every `stride` words."""
    return [
        (words[first][0], words[min(first + most_words, len(words)) - 1][1])
        for words in words_by_sentence(text)
        for first in range(0, max(1, len(words) - most_words + stride), stride)
    ]


def overlaps(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]
