"""The article of a saved web page, and its title. trafilatura finds it."""

import re
import warnings
from collections.abc import Iterator
from email import message_from_bytes, policy
from itertools import takewhile
from typing import Any

from core.errors import Problem
from services.summarizer.document import own_sentences
from services.summarizer.extraction.extracted import Extracted
from services.summarizer.extraction.raised import as_raised
from services.summarizer.sentences import is_finished
from services.summarizer.words import count_words, terms, unwrap

FEWEST_WORDS = 12
SHORT_ARTICLE_WORDS = 50
LONGEST_TEASER_CHARACTERS = 450
FEWEST_TEASERS = 3
HEADLINE_WORDS = 5

_UNSEEN = (
    "//body//comment() | //script[not(@type='application/ld+json')] | //style"
    " | //figcaption | //template | //body//*[@hidden][not(.//p)]"
    " | //ol[contains(@class, 'references') or contains(@class, 'footnotes')]"
    " | //*[contains(@class, 'wp-caption-text') or contains(@class, 'image-caption')]"
)
_HEADLINE_LINKS = (
    "(//h2 | //h3 | //h4 | //h5)[ancestor-or-self::*/self::a[@href] or .//a[@href]]"
    "[not((ancestor::a | .//a)[starts-with(@href, '#')])]"
)
_BLOCKS = frozenset({"p", "head", "item", "quote", "cell", "list", "table", "row", "div", "lb"})
_INLINE = frozenset({"a", "b", "br", "em", "i", "span", "strong"})
_NOT_A_PAGE = re.compile(
    r"(?i)\b(?:404|403|page not found|access denied|just a moment|tidak ditemukan)\b"
    r"|^(?:log|sign) ?in\b"
)

# trafilatura says this on import, though only its downloader, which we never use, would care.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")


def from_archive(saved: bytes) -> Extracted:
    """A page that a browser saved as a single file."""
    message = message_from_bytes(saved, policy=policy.default)
    page = next((one for one in message.walk() if one.get_content_type() == "text/html"), None)
    if page is None or not isinstance(content := page.get_payload(decode=True), bytes):
        raise _no_article()
    return from_html(content.decode(errors="replace"))


def from_html(source: str) -> Extracted:
    import trafilatura

    page = trafilatura.load_html(source if "<html" in source[:5000].lower() else f"<html>{source}")
    if page is None:
        raise _no_article()
    title = _title(page)
    linked_words = sum(count_words(link.text_content()) for link in page.iter("a"))
    _clear(page)
    found: Any = trafilatura.bare_extraction(page, favor_precision=True, include_comments=False)
    blocks = list(dict.fromkeys(_blocks(found.body))) if found else []
    text = "\n\n".join(block for block in blocks if block != title)
    if not _is_article(text, title or "", linked_words):
        raise _no_article()
    return Extracted(text, title)


def _no_article() -> Problem:
    detail = (
        "The page holds no article. It may be a front page or a login, or load its text by "
        "script: open the article itself, and save the page complete or copy its text."
    )
    return Problem(422, "no_article", detail, "/file")


def _title(page: Any) -> str | None:
    import trafilatura

    about = trafilatura.extract_metadata(page, extensive=False)
    headings = [unwrap(heading.text_content()) for heading in page.iter("h1")]
    tab = unwrap(page.findtext(".//title") or "")
    for heading in headings:  # Some sites give every page the same title in its metadata.
        if count_words(heading) >= HEADLINE_WORDS and heading in tab:
            return heading
    if about.title and about.title != about.sitename:
        return unwrap(about.title)
    return max(headings, key=len, default=None) or about.title


def _clear(page: Any) -> None:
    """Take out what trafilatura can mistake for the article."""
    for element in [*page.xpath(_UNSEEN), *_teasers(page)]:
        if element.getparent() is not None:
            element.drop_tree()
    for mark in list(page.iter("sup")):
        before = (
            mark.getprevious().tail if mark.getprevious() is not None else mark.getparent().text
        )
        mark.tail = as_raised(mark.text_content(), before or "") + (mark.tail or "")
        mark.drop_tree()
    for holder in page.xpath("//div[p] | //span[p] | //article[p]"):
        _enclose_lead(holder)


def _enclose_lead(holder: Any) -> None:
    """Some sites leave the first paragraph outside any <p>, and trafilatura then skips it."""
    loose = list(takewhile(lambda child: child.tag != "p", holder))
    inline = list(takewhile(lambda child: child.tag in _INLINE, reversed(loose)))[::-1]
    before = loose[-len(inline) - 1] if len(loose) > len(inline) else None
    lead = holder.makeelement("p")
    lead.text = holder.text if before is None else before.tail
    if count_words(" ".join([lead.text or "", *(one.tail or "" for one in inline)])) < FEWEST_WORDS:
        return
    if before is None:
        holder.text = None
    else:
        before.tail = None
    lead.extend(inline)
    holder.insert(len(loose) - len(inline), lead)


def _teasers(page: Any) -> list[Any]:
    """Other stories: each a linked headline with a line or two, in a box of its own."""
    boxes = []
    for headline in page.xpath(_HEADLINE_LINKS):
        box = headline
        for parent in headline.iterancestors():
            if len(unwrap(parent.text_content()[:20_000])) > LONGEST_TEASER_CHARACTERS:
                break
            box = parent
        links = headline.xpath("ancestor::a | .//a")
        if count_words(links[0].text_content()) >= max(3, count_words(headline.text_content()) / 2):
            boxes.append(box)
    return boxes if len(boxes) >= FEWEST_TEASERS else []


def _blocks(body: Any) -> Iterator[str]:
    from lxml import etree

    pieces: list[str] = []
    within: list[str] = []
    for event, element in etree.iterwalk(body, events=("start", "end")):
        if element.tag in _BLOCKS or element is body:
            block, pieces = unwrap("".join(pieces)), []
            is_prose = is_finished(block) and count_words(block) > 3
            if "item" in within and (is_prose or sum(map(str.isalpha, block.split())) > 3):
                yield f"- {block}"
            elif block and (is_prose or not {"cell", "item"}.intersection(within)):
                yield block
            within = [*within, element.tag] if event == "start" else within[:-1]
        is_listing = element.tag == "code" and "\n" in (element.text or "")
        pieces.append(
            (element.tail if event == "end" else "" if is_listing else element.text) or ""
        )


def _is_article(text: str, title: str, linked_words: int) -> bool:
    """A few lines among many links are an article only if they are about the page's title."""
    sentences = [one for one, _ in own_sentences(text, "en")]
    prose = " ".join(one.wording for one in sentences if is_finished(one.wording) or one.marker)
    words = count_words(prose)
    if words >= SHORT_ARTICLE_WORDS:
        return True
    heading = set(terms(title))
    is_titled = len(heading) > 3 and 2 * len(heading.intersection(terms(prose))) >= len(heading)
    is_alone = words > 3 * linked_words
    return words >= FEWEST_WORDS and (is_titled or is_alone) and not _NOT_A_PAGE.search(title)
