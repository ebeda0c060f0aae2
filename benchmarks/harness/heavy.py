"""Inputs that would cost a service far more than their size, and a few that are just large."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import xlsxwriter

from benchmarks.harness.load import Call
from benchmarks.harness.options import CHECKOUT

_WORD = "http://schemas.openxmlformats.org"


class Heavy(NamedTuple):
    name: str
    call: Call
    connections: int = 1
    # Its callers never read their replies.
    stalls: bool = False
    generates: bool = False
    # A refusal would leave nothing to measure.
    is_valid: bool = False


def heavy_inputs(service: str) -> Iterator[Heavy]:
    route, field = {
        "phq9": ("fhir", "item"),
        "depression-text": ("classify", "texts"),
        "summarizer": ("summarize", "text"),
        "battery": ("predict", "cycles"),
    }[service]
    path, batch = f"/v1/{service}/{route}", f"/v1/{service}/batch"

    def empty_objects(count: int) -> Call:
        return Call(path, b'{"%b":[%b{}]}' % (field.encode(), b"{}," * count))

    yield Heavy("15 MB of empty objects", empty_objects(5_000_000))
    if service == "phq9":
        yield Heavy("2 MB of empty objects", empty_objects(700_000))
        yield Heavy("20 sheets with a far cell", Call.upload(batch, "a.xlsx", _stray_cells(20)))
        yield Heavy(
            "The same, as a cohort", Call.upload("/v1/phq9/cohort", "a.xlsx", _stray_cells(20))
        )
        header = ",".join(["id", *(f"phq9_{item}" for item in range(1, 10))])
        rows = f"{header}\n" + f"{'p' * 400},0,1,2,0,1,2,0,1,0\n" * 20_000
        survey = Call.upload(batch, "a.csv", rows.encode())
        yield Heavy("Eight stalled batches", survey, connections=8, stalls=True)
    elif service == "depression-text":
        marks = "I feel sad a" + "\u0301" * 25_000 + "\u0316" * 25_000
        yield Heavy("50,000 combining marks", Call.json(path, {"texts": [marks]}))
        yield Heavy(
            "100,000 characters",
            Call.json(path, {"texts": [_prose(20_000)[:100_000]]}),
            is_valid=True,
        )
    elif service == "summarizer":
        files = {
            "7 million empty paragraphs": ("a.docx", _empty_paragraphs(7_000_000)),
            "300 pages of plots": ("a.pdf", _plots(300)),
            "Markdown of brackets": ("a.md.gz", gzip.compress(b"[" * 700_000)),
            "10 MB of empty tags": ("a.html", b"<html><body>" + b"<b></b>" * 1_400_000),
        }
        yield from (Heavy(name, Call.upload(batch, *file)) for name, file in files.items())
        job = {"text": _prose(100_000), "method": "hybrid", "beams": 5, "max_words": 5000}
        yield Heavy("100,000 words for BART", Call.json(path, job), generates=True, is_valid=True)


def _prose(words: int) -> str:
    """An article over and over, with each copy's sentences made distinct."""
    article = (CHECKOUT / "examples" / "article.txt").read_text(encoding="utf-8")
    copies = (article.replace(". ", f" in week {n}. ") for n in range(words // 250))
    return " ".join(" ".join(copies).split()[:words])


def _stray_cells(sheets: int) -> bytes:
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True}) as book:
        for _ in range(sheets):
            sheet = book.add_worksheet()
            sheet.write(0, 0, "id")
            sheet.write(1_000_000, 18, 1)
    return saved.getvalue()


def _empty_paragraphs(count: int) -> bytes:
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_WORD}/package/2006/content-types">'
        f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
        "_rels/.rels": f'<Relationships xmlns="{_WORD}/package/2006/relationships">'
        f'<Relationship Id="r1" Type="{_WORD}/officeDocument/2006/relationships/officeDocument" '
        'Target="word/document.xml"/></Relationships>',
        "word/document.xml": f'<w:document xmlns:w="{_WORD}/wordprocessingml/2006/main">'
        f"<w:body>{'<w:p/>' * count}</w:body></w:document>",
    }
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def _plots(pages: int) -> bytes:
    """Every page draws the same 300,000 lines."""
    drawing = zlib.compress(b"BT /F 9 Tf (A plot.) Tj ET\n" + b"1 1 m 9 9 l S\n" * 300_000)
    font = b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = b" ".join(b"%d 0 R" % (4 + page) for page in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%b]>>" % (pages, kids),
        b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(drawing), drawing),
        *[b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 3 0 R%b>>" % font] * pages,
    ]
    body, index = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    trailer = b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return body + index + trailer % (len(objects) + 1, len(body))
