"""Reports of text, tables and figures. In the HTML page, users' text stays text."""

import base64
import contextlib
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PRINT_DPI = 300
_CHINESE_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "WenQuanYi Zen Hei")
_PLOT_STYLE = {
    "text.parse_math": False,  # A label may hold a user's dollar signs.
    "svg.fonttype": "none",  # The browser has fonts for more scripts than Matplotlib.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": "cycler(color=['#2563a8', '#d9772b', '#3b8f63', '#8a5aa8', '#b23b4a'])",
    "legend.frameon": False,
}

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
  max-width: 56rem; margin: 2rem auto; padding: 0 1rem; }}
h2 {{ margin-top: 2.2rem; border-bottom: 1px solid #d5dae1; }}
.table {{ overflow-x: auto; margin: 1rem 0; }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; }}
th, td {{ padding: .25rem .7rem; border-bottom: 1px solid #e3e7ec; text-align: right; }}
.words {{ text-align: left; }}
.group td:first-child {{ font-weight: 600; }}
.grouped tr:not(.group) td:first-child {{ padding-left: 1.7rem; }}
.note {{ color: #55606e; font-size: .85rem; margin: .4rem 0; }}
thead th {{ border-bottom: 2px solid #1c2430; }}
caption, figcaption {{ text-align: left; color: #55606e; }}
figure {{ margin: 1rem 0; break-inside: avoid; }}
img {{ max-width: 100%; }}
.alert {{ border-left: 4px solid #b23b4a; background: #fbf1f2; padding: .6rem 1rem; }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


@contextlib.contextmanager
def styled_figure(width: float = 6.5, height: float = 3.4) -> Iterator[Figure]:
    """A figure in the reports' style. Draw and save it inside the block."""
    installed = sorted(set(_CHINESE_FONTS).intersection(fontManager.get_font_names()))
    style = _PLOT_STYLE | {"font.family": ["sans-serif", *installed]}
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        yield Figure(figsize=(width, height), layout="constrained")


class Group(str):
    """A row's first cell, where that row heads the rows below it."""

    __slots__ = ()


@dataclass(frozen=True)
class Text:
    kind: Literal["heading", "paragraph", "alert"]
    text: str
    level: int = 0


@dataclass(frozen=True)
class ReportTable:
    header: Sequence[str]
    rows: list[list[str]]
    caption: str
    note: str

    @property
    def is_grouped(self) -> bool:
        return any(isinstance(row[0], Group) for row in self.rows if row)

    @property
    def word_columns(self) -> set[int]:
        """The first, and those that are mostly words. They align left, and figures right."""
        found = {0}
        for at in range(len(self.header)):
            cells = [row[at] for row in self.rows if len(row) > at and row[at]]
            if 2 * sum(cell[0].isalpha() for cell in cells) > len(cells):
                found.add(at)
        return found


@dataclass(frozen=True)
class Picture:
    image: bytes
    caption: str
    width: float  # In inches.
    height: float


class Report:
    """`images` is "png" for a report that becomes an office document."""

    def __init__(self, title: str, images: Literal["svg", "png"] = "svg") -> None:
        self.title = title
        self.parts: list[Text | ReportTable | Picture] = []
        self._images = images

    def heading(self, text: str, level: int = 2) -> None:
        self.parts.append(Text("heading", text, level))

    def paragraph(self, text: str) -> None:
        self.parts.append(Text("paragraph", text))

    def alert(self, text: str) -> None:
        self.parts.append(Text("alert", text))

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        caption: str = "",
        note: str = "",
    ) -> None:
        self.parts.append(
            ReportTable(header, [list(map(_text, row)) for row in rows], caption, note)
        )

    @contextlib.contextmanager
    def figure(self, caption: str, width: float = 6.5, height: float = 3.4) -> Iterator[Figure]:
        """Draw on the yielded figure; it joins the report when the block ends."""
        image = io.BytesIO()
        with styled_figure(width, height) as figure:
            yield figure
            with warnings.catch_warnings(action="ignore"):  # One about a glyph quotes a label.
                figure.savefig(image, format=self._images, dpi=_PRINT_DPI, metadata={"Date": None})
        self.parts.append(Picture(image.getvalue(), caption, width, height))

    def html(self) -> str:
        return _PAGE.format(title=escape(self.title), body="\n".join(map(_markup, self.parts)))


def _markup(part: Text | ReportTable | Picture) -> str:
    if isinstance(part, ReportTable):
        return _table_markup(part)
    if isinstance(part, Picture):
        image = NOT_IN_XML.sub(" ", part.image.decode()).encode()
        source = f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"
        return (
            f'<figure><img alt="{escape(part.caption)}" src="{source}">'
            f"<figcaption>{escape(part.caption)}</figcaption></figure>"
        )
    if part.kind == "heading":
        return f"<h{part.level}>{escape(part.text)}</h{part.level}>"
    return f"<p{_class('alert', part.kind == 'alert')}>{escape(part.text)}</p>"


def _table_markup(table: ReportTable) -> str:
    words = table.word_columns

    def row(tag: str, cells: Sequence[str]) -> str:
        marked = (
            f"<{tag}{_class('words', at in words)}>{escape(cell)}</{tag}>"
            for at, cell in enumerate(cells)
        )
        heads = bool(cells) and isinstance(cells[0], Group)
        return f"<tr{_class('group', heads)}>{''.join(marked)}</tr>"

    body = "\n".join(row("td", cells) for cells in table.rows)
    note = f'<p class="note">{escape(table.note)}</p>' if table.note else ""
    return (
        f'<div class="table"><table{_class("grouped", table.is_grouped)}>'
        f"<caption>{escape(table.caption)}</caption><thead>{row('th', table.header)}</thead>"
        f"<tbody>{body}</tbody></table>{note}</div>"
    )


def _class(name: str, applies: bool) -> str:
    return f' class="{name}"' if applies else ""


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"
    return "" if cell is None else str(cell)
