import csv
import io
import json
import textwrap

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image

from services.summarizer.sentences import split
from services.summarizer.words import unwrap
from tests.services.summarizer.texts import ENGLISH, FRENCH, INDONESIAN

SENTENCES = [sentence.text for sentence in split(ENGLISH, "en")]


def send(client, name, content, **form):
    return client.post("/v1/summarizer/batch", files={"file": (name, content)}, data=form)


def lines(response):
    assert response.status_code == 200, response.text
    return [json.loads(line) for line in response.text.splitlines()]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def pdf(pages):
    """A page for each text, or a picture for None."""
    file = io.BytesIO()
    with rc_context({"pdf.use14corefonts": True}), PdfPages(file) as document:
        for number, page in enumerate(pages, start=1):
            figure = Figure()
            if page is None:
                figure.figimage(Image.new("RGB", (20, 20)))
            else:
                rows = ["Harbour Gazette", *textwrap.wrap(page, 60), f"Page {number}"]
                for place, row in enumerate(rows):
                    figure.text(0.1, 0.9 - place / 20, row, parse_math=False, weight="medium")
            document.savefig(figure)
    return file.getvalue()


def word_document():
    document, file = docx.Document(), io.BytesIO()
    for sentence in SENTENCES[:-2]:
        document.add_paragraph(sentence)
    document.add_table(1, 1).cell(0, 0).text = SENTENCES[-2]
    tracked = document.add_paragraph()._p
    for tag, run in [
        ("del", "<w:delText>Old.</w:delText>"),
        ("ins", f"<w:t>{SENTENCES[-1]}</w:t>"),
    ]:
        tracked.append(parse_xml(f"<w:{tag} {nsdecls('w')}><w:r>{run}</w:r></w:{tag}>"))
    document.save(file)
    return file.getvalue()


def html():
    body = "".join(f"<p>{one}</p>" for one in SENTENCES).replace("Marlow", "<b>Mar</b>low\n")
    noise = "<nav>Home</nav><script>alert(1)</script><!-- note --><footer>Legal</footer>"
    return f"<html><head><title>News</title></head><body>{noise}{body}</body></html>"


def markdown():
    text = "\n\n".join(SENTENCES).replace("Marlow Bay", "[Marlow *Bay*](https://example.org)")
    return f"---\ntitle: News\n---\n{text}\n\n```\nprint(1)\n```\n"


DOCUMENTS = {
    "a.txt": lambda: "\r\n".join(textwrap.wrap(ENGLISH)).encode("utf-16"),
    "a.MD": markdown,
    "a.html": html,
    "a.docx": word_document,
    "a.pdf": lambda: pdf([ENGLISH[:342], ENGLISH[342:]]),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_comes_back_with_the_text_that_its_offsets_refer_to(client, name):
    line, end = lines(send(client, name, DOCUMENTS[name](), max_sentences=8))
    result = line["result"]
    assert (line["id"], end["done"]) == (name, True)
    assert unwrap(result["text"]) == result["summary"] == ENGLISH
    for sentence in result["sentences"]:
        [source] = sentence["sources"]
        assert result["text"][source["start"] : source["end"]] == sentence["text"]


def test_a_scanned_pdf_is_refused_and_scanned_pages_are_reported(client):
    assert send(client, "a.pdf", pdf([None])).json()["code"] == "scanned_pdf"
    line, _ = lines(send(client, "a.pdf", pdf([ENGLISH, None])))
    assert line["result"]["warnings"][0]["message"].startswith("1 of the 2 pages")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pdf", b"%PDF-1.7 and then nothing"),
        ("a.docx", b"not a zip"),
        ("a.docx", b"PK\x03\x04 cut short"),
        ("a.txt", b""),
        ("a.txt", b"\x89PNG\0\0\0"),
        ("a.html", b"<script>alert(1)</script>"),
        ("a.csv", b"name,age\nAnn,3\n"),
    ],
)
def test_an_unusable_file_is_refused(client, name, content):
    response = send(client, name, content)
    assert response.status_code in (415, 422)
    assert response.json()["errors"][0]["pointer"] == "/file"


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ";"), ("a.txt", "\t")])
def test_rows_keep_their_order_and_a_bad_one_fails_alone(client, name, separator):
    rows = [["ID", "Text"], ["a", f" {ENGLISH}"], ["b", FRENCH], ["c", "?"], ["d", INDONESIAN]]
    *items, end = lines(
        send(
            client,
            name,
            table(rows, delimiter=separator, quoting=csv.QUOTE_ALL),
            max_words=30,
            return_text=True,
        )
    )
    assert [item["id"] for item in items] == ["a", "b", "c", "d"]
    assert ["error" in item for item in items] == [False, True, True, False]
    single = {"text": f" {ENGLISH}", "max_words": 30}
    expected = client.post("/v1/summarizer/summarize", json=single).json()
    assert items[0]["result"] == expected | {"text": single["text"]}
    assert end["count"] == 4


def test_a_batch_in_two_languages_resumes_on_the_same_versions(client):
    content = table([["text"], [ENGLISH], [INDONESIAN]])
    _, second, end = lines(send(client, "a.csv", content))
    resumed = lines(send(client, "a.csv", content, start=1, model_version=end["model_version"]))
    assert resumed[0] == second
    assert second["result"]["model_version"] in end["model_version"]


def test_a_batch_that_cannot_start_is_refused_at_once(client):
    assert send(client, "a.txt", ENGLISH, method="hybrid").status_code == 503
    assert send(client, "a.txt", ENGLISH, model_version="unknown").status_code == 404
