"""The prose of a Markdown file, without its code, tables and pictures."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from services.summarizer.extraction.extracted import Extracted

_FRONT_MATTER = re.compile(r"\A---\r?\n(\w+:.*?)\n---\r?\n", re.DOTALL)
_TITLE = re.compile(r"""^title: *["']?(.*[^"'\s])""", re.MULTILINE)
_FOOTNOTE = re.compile(r"^\[\^\w{1,20}\]:.*|\[\^\w{1,20}\]", re.MULTILINE)


def from_markdown(source: str) -> Extracted:
    title = None
    if front := _FRONT_MATTER.match(source):
        source = source[front.end() :]
        title = named[1] if (named := _TITLE.search(front[1])) else None
    tokens = MarkdownIt("commonmark").enable("table").parse(_FOOTNOTE.sub("", source))
    blocks = []
    for place, token in enumerate(tokens):
        if token.type == "inline" and tokens[place - 1].tag not in ("td", "th"):
            is_item = place > 1 and tokens[place - 2].type == "list_item_open"
            if words := _words(token).strip():
                blocks.append(f"- {words}" if is_item else words)
            if tokens[place - 1].tag == "h1":
                title = title or words
    return Extracted("\n\n".join(blocks), title)


def _words(inline: Token) -> str:
    """Line breaks stay, as each line of a transcript is a turn."""
    return "".join(
        "\n" if part.type.endswith("break") else part.content
        for part in inline.children or ()
        if part.type in ("text", "code_inline", "softbreak", "hardbreak")
    )
