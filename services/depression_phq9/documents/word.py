"""A report as a Word document, with tables ruled as journals rule them."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt, RGBColor

from core.reports import NOT_IN_XML, Group, Picture, Report, ReportTable, Text

_TEXT_INCHES = 6.5
_PAGE_INCHES = 8.3  # The height left for a figure above its caption.
_LONGEST_UNBROKEN = 30  # Rows of a table that is kept on one page.
_LINE_CHARACTERS, _WIDEST, _PADDING = 90, 40, 4
_RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'


def word_document(report: Report) -> bytes:
    document = _blank(report.title)
    for part in report.parts:
        if isinstance(part, ReportTable):
            _add_table(document, part)
        elif isinstance(part, Picture):
            _add_picture(document, part)
        else:
            _add_text(document, part)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _blank(title: str) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = _plain(title), "Quartet", ""
    about.created = about.modified = datetime.now(UTC)
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    styles: Any = document.styles
    styles["Normal"].font.name, styles["Normal"].font.size = "Calibri", Pt(11)
    for name in ("Title", "Heading 1", "Heading 2", "Caption"):
        styles[name].font.color.rgb = RGBColor(0, 0, 0)
    styles["Caption"].font.size = Pt(10)
    styles["Caption"].paragraph_format.space_after = Pt(4)
    for name, before, after in (("Table Text", 1, 1), ("Table Note", 3, 10)):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = styles["Normal"], Pt(9)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    document.add_heading(_plain(title), 0)
    return document


def _add_text(document: Document, part: Text) -> None:
    if part.kind == "heading":
        document.add_heading(_plain(part.text), part.level - 1)
    else:
        document.add_paragraph().add_run(_plain(part.text)).bold = part.kind == "alert" or None


def _add_picture(document: Document, part: Picture) -> None:
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    width = part.width * min(1, _TEXT_INCHES / part.width, _PAGE_INCHES / part.height)
    paragraph.add_run().add_picture(io.BytesIO(part.image), Inches(width))
    document.add_paragraph(_plain(part.caption), "Caption").paragraph_format.space_after = Pt(12)


def _add_table(document: Document, part: ReportTable) -> None:
    if part.caption:
        caption = document.add_paragraph(_plain(part.caption), "Caption")
        caption.paragraph_format.keep_with_next = True
    table: Any = document.add_table(0, len(part.header))
    table.autofit = False
    for column, width in zip(table.columns, _widths(part), strict=True):
        column.width = Inches(width)
    # The schema wants the borders before the layout.
    table._tbl.tblPr.tblLayout.addprevious(_xml("tblBorders", "top", "bottom"))
    words, grouped, style_id = part.word_columns, part.is_grouped, "TableText"
    is_unbroken = len(part.rows) <= _LONGEST_UNBROKEN // (1 if part.caption else 2)
    for position, cells in enumerate([part.header, *part.rows]):
        row, is_group = table.add_row(), isinstance(cells[0], Group)
        row._tr.get_or_add_trPr().append(_xml("cantSplit"))
        if not position:
            row._tr.trPr.append(_xml("tblHeader"))
        for at, (cell, text) in enumerate(zip(row.cells, cells, strict=False)):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style_id  # Setting it by name searches every style each time.
            paragraph.add_run(_plain(text)).bold = not position or (is_group and not at) or None
            layout = paragraph.paragraph_format
            if is_unbroken or is_group or not position:
                layout.keep_with_next = True
            if at not in words:
                layout.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if grouped and position and not at and not is_group:
                layout.left_indent = Inches(0.15)
            if not position:
                cell._tc.get_or_add_tcPr().append(_xml("tcBorders", "bottom"))
    document.add_paragraph(_plain(part.note), "Table Note")


def _widths(part: ReportTable) -> Sequence[float]:
    """Each column gets room for its longest word, and the rest goes to those that would wrap."""
    least, most = [], []
    for at, name in enumerate(part.header):
        cells = [row[at] for row in part.rows if len(row) > at]
        words = [word for text in (name, *cells) for word in text.split(" ")]
        least.append(min(max(map(len, words)), _WIDEST) + _PADDING)
        most.append(max(least[-1], min(max(map(len, cells), default=0), _WIDEST) + _PADDING))
    spare = max(0, _LINE_CHARACTERS - sum(least)) / max(1, sum(most) - sum(least))
    needs = [low + min(1, spare) * (high - low) for low, high in zip(least, most, strict=True)]
    return [_TEXT_INCHES * need / sum(needs) for need in needs]


def _xml(name: str, *ruled_sides: str) -> Any:
    rules = "".join(f"<w:{side} {_RULE}/>" for side in ruled_sides)
    return parse_xml(f"<w:{name} {nsdecls('w')}>{rules}</w:{name}>")


def _plain(text: str) -> str:
    return NOT_IN_XML.sub(" ", text)
