"""Joins a PDF's lines into paragraphs, leaving out running heads, footnotes and captions."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, groupby, pairwise
from statistics import median

from services.summarizer.extraction.pdf.columns import Line
from services.summarizer.extraction.pdf.hyphens import Joiner
from services.summarizer.furniture import is_caption, is_furniture_line
from services.summarizer.layout import starts_item
from services.summarizer.sentences import is_finished
from services.summarizer.transcripts import turns

BODY_SHARE = 0.25
SMALL_PRINT = 0.95
TITLE_SIZE = 1.15
PARAGRAPH_GAP = 1.35  # Times the usual distance between lines.
FULL_LINE = 0.8
MOST_INTERRUPTIONS = 40

_PAGE_NUMBER = re.compile(
    r"(?i)\W*(?:page|halaman|hal\.?)? ?\d{1,4}(?: ?(?:of|dari|/) ?\d{1,4})?\W*"
)
_ABSTRACT = re.compile(r"(Abstra[ck]t?|ABSTRA[CK]T?)(?:$| ?[.:—–-] ?)")
_NOTE = re.compile(r"[*∗†‡]|\d{1,2}[A-Z][a-z]")


@dataclass
class _Paragraph:
    lines: list[str]
    size: float
    page: int
    baseline: float
    is_cut: bool = False
    """Its last line is full and ends no sentence."""
    ends_column: bool = False


def title_and_paragraphs(pages: list[list[Line]]) -> tuple[str | None, list[str]]:
    pages = _without_running_heads(pages)
    every_line = [line for page in pages for line in page]
    if not every_line:
        return None, []
    joiner = Joiner([line.text for line in every_line])
    body, leading = _body_size(every_line), _leading(every_line)
    is_dialogue = bool(turns("\n".join(line.text for line in every_line)))
    found: list[_Paragraph] = []
    for number, page in enumerate(pages):
        for _, lines in groupby(_without_small_print(page, body, number), lambda one: one.column):
            found += _paragraphs(list(lines), number, leading, is_dialogue)
    first_page = [one for one in found if one.page == 0 and len(" ".join(one.lines).split()) > 1]
    largest = max(first_page, key=lambda one: round(one.size), default=None)
    title = joiner.join(largest.lines) if largest and largest.size > TITLE_SIZE * body else None
    texts = [joiner.join(one.lines) for one in _continued(_from_abstract(found))]
    return title, texts


def _without_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    def pattern(line: Line) -> str:
        return re.sub(r"\d+", "0", line.text)

    def at_edges(page: list[Line]) -> list[Line]:
        ordered = sorted(page, key=lambda line: line.baseline)
        return ordered[:3] + ordered[-3:] if len(page) > 4 else ordered[:1] + ordered[-1:]

    seen = Counter(edge for page in pages for edge in set(map(pattern, at_edges(page))))
    kept = []
    for page in pages:
        heads = [
            line
            for line in at_edges(page)
            if _PAGE_NUMBER.fullmatch(line.text) or seen[pattern(line)] >= max(2, len(pages) / 3)
        ]
        kept.append([line for line in page if line not in heads])
    return kept if any(kept) else pages[:1]


def _body_size(lines: list[Line]) -> float:
    """The smallest type that holds a good part of the text."""
    letters: Counter[float] = Counter()
    for line in lines:
        letters[round(line.size, 1)] += len(line.text)
    common = [size for size, count in letters.items() if count >= BODY_SHARE * letters.total()]
    return min(common, default=letters.most_common(1)[0][0])


def _leading(lines: list[Line]) -> float:
    """The usual distance between lines, in ems."""
    steps = [(one.baseline - other.baseline) / one.size for one, other in pairwise(lines)]
    return median([step for step in steps if step > 0] or [1.2])


def _without_small_print(page: list[Line], body: float, number: int) -> list[Line]:
    """Notes, tables and the labels of figures. An abstract is small too, but has text below it."""
    is_body = [line.size >= SMALL_PRINT * body for line in page]
    in_body = list(compress(page, is_body))
    if sum(len(line.text.split()) > 5 for line in in_body) < 2:  # The whole page is small.
        return page

    def belongs(place: int) -> bool:
        line = page[place]
        if 0 < place < len(page) - 1 and is_body[place - 1] and is_body[place + 1]:
            return 0 < page[place - 1].baseline - page[place + 1].baseline < 3.2 * body
        beneath = (one for one in in_body if one.baseline < line.baseline)
        overlaps = (one.left < line.right and line.left < one.right for one in beneath)
        return number == 0 and line.size >= 0.75 * body and any(overlaps)

    return [line for place, line in enumerate(page) if is_body[place] or belongs(place)]


def _paragraphs(
    lines: list[Line], page: int, leading: float, is_dialogue: bool
) -> list[_Paragraph]:
    left = min(line.left for line in lines)
    width = sorted(line.right for line in lines)[len(lines) * 4 // 5] - left
    found: list[_Paragraph] = []
    for above, line in zip([None, *lines], lines, strict=False):
        if above is None or _breaks(above, line, leading, left + FULL_LINE * width, is_dialogue):
            found.append(_Paragraph([], line.size, page, line.baseline))
        found[-1].lines.append(line.text)
        found[-1].is_cut = line.right >= left + FULL_LINE * width and not is_finished(line.text)
    kept = [one for one in found if not _is_furniture(one, page)]
    if kept:
        kept[-1].ends_column = True
    return kept


def _breaks(above: Line, line: Line, leading: float, full: float, is_dialogue: bool) -> bool:
    em = min(above.size, line.size)
    if above.baseline - line.baseline > PARAGRAPH_GAP * leading * em:
        return True
    is_other_type = abs(above.size - line.size) > 0.12 * em and above.text[-1] not in ",-"
    if is_other_type or _ABSTRACT.fullmatch(above.text):
        return True
    if line.text[0].islower() and not starts_item(line.text):
        return False
    is_closed = is_finished(above.text) or above.text[-1] in ":;"
    next_word = len(line.text.partition(" ")[0]) * em / 2
    if above.right + next_word < full or (is_dialogue and ": " in line.text[:60]):
        return is_closed or above.text[-1] not in ",-"
    opens = is_caption(line.text) or starts_item(line.text) or is_furniture_line(line.text)
    return (is_closed and (opens or line.left > above.left + em / 2)) or line.text[0] == "•"


def _is_furniture(paragraph: _Paragraph, page: int) -> bool:
    first = paragraph.lines[0]
    is_note = page == 0 and _NOTE.match(first) and not starts_item(first)
    return bool(is_caption(first) or is_furniture_line(" ".join(paragraph.lines[:2])) or is_note)


def _from_abstract(paragraphs: list[_Paragraph]) -> list[_Paragraph]:
    """A paper's authors and their addresses stand before it."""
    for place, one in enumerate(paragraphs):
        if one.page == 0 and (heading := _ABSTRACT.match(one.lines[0])):
            one.lines[0] = one.lines[0][heading.end() :]
            rest = paragraphs[place + (not any(one.lines)) :]
            below = [
                other
                for other in rest
                if other.page or other.baseline < one.baseline + 2 * one.size
            ]
            return [_Paragraph([heading[1]], one.size, 0, one.baseline), *below]
    return paragraphs


def _continued(paragraphs: list[_Paragraph]) -> Iterator[_Paragraph]:
    """A paragraph that a column's end cut goes on in the next, below any table that tops it."""
    absorbed: set[int] = set()
    for place, paragraph in enumerate(paragraphs):
        if place in absorbed:
            continue
        last = place
        while (following := _sequel(paragraphs, last)) is not None and following not in absorbed:
            paragraph.lines += paragraphs[following].lines
            absorbed.add(last := following)
        yield paragraph


def _sequel(paragraphs: list[_Paragraph], place: int) -> int | None:
    cut = paragraphs[place]
    if not (cut.is_cut and cut.ends_column):
        return None
    for at, other in enumerate(paragraphs[place + 1 : place + MOST_INTERRUPTIONS], place + 1):
        text = " ".join(other.lines)
        is_prose = (is_finished(text) or len(other.lines) > 2) and "." in text
        if other.page > cut.page + 1:
            break
        if is_prose or (at == place + 1 and text[:1].islower()):
            goes_on = text[0].islower() or at == place + 1
            return at if goes_on and abs(other.size - cut.size) < 0.05 * cut.size else None
    return None
