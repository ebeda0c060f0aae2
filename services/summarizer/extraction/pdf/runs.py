"""A page's characters as runs: words that follow each other closely on one line."""

import ctypes
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from services.summarizer.extraction.raised import as_raised

# In ems.
WIDEST_SPACE = 0.9
LETTER_WIDTH = 0.5
SAME_LINE = 0.6
RAISED = 0.2

_SPELLINGS = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
_SPELLINGS |= dict.fromkeys("\x02\ufffe\xad‐", "-")  # PDFium marks a hyphen that ends a line.
_SPELLINGS |= dict.fromkeys("\uf0b7\uf0a7", "•")  # Word's bullets, in its Symbol font.


@dataclass
class Run:
    """Measured along the text's own direction, so that a page may lie on its side."""

    text: str
    left: float
    right: float
    baseline: float
    size: float


class _Glyph(NamedTuple):
    text: str
    x: float
    y: float
    size: float
    turn: int  # In right angles, or -1 for a slant.


def runs_of(layer: Any) -> list[Run]:
    """Stamps and labels that run across the text's direction are left out."""
    glyphs = list(_glyphs(layer))
    turn = max(turns := Counter(one.turn for one in glyphs), key=turns.__getitem__, default=0)
    groups: list[list[_Glyph]] = []
    for glyph in (one for one in glyphs if one.turn == turn):
        if groups and _follows(groups[-1][-1], glyph):
            groups[-1].append(glyph)
        else:
            groups.append([glyph])
    return [run for run in map(_run, groups) if run.text]


def _glyphs(layer: Any) -> Iterator[_Glyph]:
    """Each character that prints, after the space that precedes it."""
    from pypdfium2 import raw

    x, y, matrix, space = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(), ""
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer.raw, index)
        letter = chr(code) if code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"
        if letter.isspace():
            space = " "
            continue
        raw.FPDFText_GetCharOrigin(layer.raw, index, x, y)
        raw.FPDFText_GetMatrix(layer.raw, index, matrix)
        size = abs(raw.FPDFText_GetFontSize(layer.raw, index)) * math.hypot(matrix.c, matrix.d)
        angle = math.atan2(matrix.b, matrix.a)
        quarters, cos, sin = angle / (math.pi / 2), math.cos(angle), math.sin(angle)
        along, up = x.value * cos + y.value * sin, y.value * cos - x.value * sin
        if math.isfinite(along + up + size):
            letter = _SPELLINGS.get(letter) or (letter if letter.isprintable() else "\ufffd")
            turn = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.05 else -1
            yield _Glyph(space + letter, along, up, size or 1.0, turn)
        space = ""


def _follows(last: _Glyph, glyph: _Glyph) -> bool:
    em = max(last.size, glyph.size)
    is_near = -em < glyph.x - last.x < (WIDEST_SPACE + LETTER_WIDTH) * em
    return is_near and abs(glyph.y - last.y) < SAME_LINE * em


def _run(glyphs: list[_Glyph]) -> Run:
    middle = len(glyphs) // 2
    size = sorted(one.size for one in glyphs)[middle]
    baseline = sorted(one.y for one in glyphs)[middle]
    text = ""
    for is_raised, part in groupby(
        glyphs, key=lambda one: one.y > baseline + RAISED * size and one.size < size
    ):
        letters = "".join(one.text for one in part)
        text += as_raised(letters.strip(), text) if is_raised else letters
    # Small capitals are smaller than the type that they are set in.
    size = sorted(one.size for one in glyphs)[len(glyphs) * 4 // 5]
    return Run(text.strip(), glyphs[0].x, glyphs[-1].x + LETTER_WIDTH * size, baseline, size)
