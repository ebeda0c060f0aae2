"""The running text of an HTML page or a Markdown file, a paragraph for each block."""

import re

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag
from markdown_it import MarkdownIt

from services.summarizer.extraction.extracted import Extracted
from services.summarizer.words import unwrap

_NOT_PROSE = frozenset(
    {"aside", "button", "figcaption", "footer", "iframe", "nav", "noscript", "script", "select"}
    | {"style", "svg", "template", "title"}
)
_BLOCKS = frozenset(
    {"article", "blockquote", "caption", "dd", "div", "dt", "h1", "h2", "h3", "h4", "h5", "h6"}
    | {"header", "hr", "li", "p", "pre", "section", "tr"}
)
_GAPS = {"br": "\n", "td": " ", "th": " "}
_FRONT_MATTER = re.compile(r"\A---\r?\n\w+:.*?\n---\r?\n", re.DOTALL)
_PARAGRAPH = "\0"


def from_markdown(source: str) -> Extracted:
    parser = MarkdownIt("commonmark").enable("table")
    prose = [
        token for token in parser.parse(_FRONT_MATTER.sub("", source)) if token.type != "fence"
    ]
    return from_html(parser.renderer.render(prose, parser.options, {}))


def from_html(source: str) -> Extracted:
    page = BeautifulSoup(source, "lxml")
    articles = page.find_all("article", limit=2)
    root = page.find("main") or page
    # A lone <article> may be a teaser beside the real text.
    if len(articles) == 1 and 2 * len(_prose(articles[0])) > len(_prose(root)):
        root = articles[0]
    heading = root.find("h1") or page.find("title")
    return Extracted(_prose(root), unwrap(heading.get_text()) if heading else None)


def _prose(root: Tag) -> str:
    pieces: list[str] = []
    waiting: list[object] = [root]  # No recursion, as pages can nest without limit.
    while waiting:
        node = waiting.pop()
        if type(node) is NavigableString:
            pieces.append(node.replace("\n", " "))
        elif type(node) is str:
            pieces.append(node)
        elif isinstance(node, Tag) and node.name not in _NOT_PROSE and not node.has_attr("hidden"):
            gap = _PARAGRAPH if node.name in _BLOCKS else _GAPS.get(node.name, "")
            waiting += [gap, *reversed(node.contents), gap]
    blocks = (block.split("\n") for block in "".join(pieces).split(_PARAGRAPH))
    paragraphs = ("\n".join(filter(None, map(unwrap, lines))) for lines in blocks)
    return "\n\n".join(filter(None, paragraphs))
