import csv
import io
import textwrap
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from services.summarizer.sentences import split
from services.summarizer.words import unwrap
from tests.services.summarizer.documents import lines, pdf, send
from tests.services.summarizer.texts import ENGLISH, FRENCH, INDONESIAN, made_up_sentences

SENTENCES = [sentence.text for sentence in split(ENGLISH, "en")]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def word_document():
    document, file = docx.Document(), io.BytesIO()
    for sentence in SENTENCES[:-1]:
        document.add_paragraph(sentence)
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
    assert items[0]["result"] == expected | {"text": single["text"], "title": None}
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


def test_a_file_shared_among_processes_gives_what_single_requests_do(client):
    texts = [ENGLISH, FRENCH, INDONESIAN, *(" ".join(made_up_sentences(9, n)) for n in range(20))]
    *items, _ = lines(send(client, "a.csv", table([["text"], *zip(texts)]), focus="bridge"))
    for text, item in zip(texts, items, strict=True):
        alone = client.post("/v1/summarizer/summarize", json={"text": text, "focus": "bridge"})
        if text == FRENCH:
            assert item["error"]["code"] == alone.json()["code"]
        else:
            assert item["result"] == alone.json() | {"text": None, "title": None}


def test_text_column_names_the_texts_which_may_be_saved_pages(client):
    content = table([["text", "Story"], ["?", ENGLISH], ["?", html()]])
    plain, page, _ = lines(send(client, "a.csv", content, text_column="story", max_sentences=8))
    assert plain["result"]["summary"] == page["result"]["summary"] == ENGLISH
    refusal = send(client, "a.csv", content, text_column="other").json()
    assert refusal["errors"][0]["pointer"] == "/text_column"


def test_each_document_of_a_zip_gets_a_line(client):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in [
            ("a.pdf", pdf([ENGLISH])),
            ("b.pdf", pdf([None])),
            ("c.txt", ENGLISH),
        ]:
            archive.writestr(name, content)
    *items, _ = lines(send(client, "all.zip", file.getvalue()))
    outcomes = [(item["file"], "result" in item) for item in items]
    assert outcomes == [("a.pdf", True), ("b.pdf", False), ("c.txt", True)]


def test_a_title_replaces_a_documents_own_and_serves_rows_that_have_none(client):
    [document, _] = lines(send(client, "a.html", html(), title="Harbour bridge"))
    assert document["result"]["title"] == "Harbour bridge"

    text = f"{ENGLISH} Odile Varga painted the railings of the bridge."
    rows = table([["text", "title"], [text, ""], [text, "Marlow Bay"]])
    replies = lines(send(client, "a.csv", rows, title="Odile Varga"))[:2]
    assert ["Varga" in one["result"]["summary"] for one in replies] == [True, False]
