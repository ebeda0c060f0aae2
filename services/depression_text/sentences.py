"""Where a post's sentences start and end."""

import re

_BREAK = re.compile(r"[.!?…][\"'”’)]*(?=\s)|\n")
# Posts often have no punctuation at all, and one run-on "sentence" would explain nothing.
_PIECE = re.compile(r"\S+(?:\s+\S+){0,39}")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Offsets in code points, end exclusive, of sentences of at most 40 words."""
    ends = [match.end() for match in _BREAK.finditer(text)] + [len(text)]
    return [
        piece.span()
        for start, end in zip([0, *ends], ends, strict=False)
        for piece in _PIECE.finditer(text, start, end)
    ]
