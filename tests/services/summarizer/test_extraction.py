import gzip
import io
import textwrap
import zipfile
from dataclasses import replace

import docx
import pytest

from core.errors import Problem
from services.summarizer import extraction
from services.summarizer.extraction import extract
from services.summarizer.extraction.markdown import from_markdown
from services.summarizer.extraction.page import from_archive, from_html
from services.summarizer.extraction.pdf import from_pdf
from services.summarizer.extraction.pdf.hyphens import Joiner
from services.summarizer.extraction.word import from_word
from services.summarizer.sentences import split
from services.summarizer.words import unwrap
from tests.services.summarizer.documents import column, drawn_pdf
from tests.services.summarizer.texts import ENGLISH

SENTENCES = [sentence.text for sentence in split(ENGLISH, "en")]
MENU = "".join(
    f"<a href='/{name}'>{name} news and views</a> " for name in ("Sport", "Town", "Farm")
)
TEASERS = "".join(
    f"<div><h3><a href='/{day}'>Market moves to {day} for the summer</a></h3>"
    f"<p>Stallholders say that {day} will bring them far more customers than before.</p></div>"
    for day in ("Monday", "Tuesday", "Friday", "Sunday")
)


def page(body, title="Harbour bridge to reopen"):
    return f"<html><head><title>{title}</title></head><body><div>{MENU}</div>{body}</body></html>"


def test_a_page_gives_its_article_and_title_without_menus_or_teasers():
    lead, *rest = SENTENCES
    story = f"<b>OSLO</b> -- {lead}" + "".join(f"<p>{one}<sup>[2]</sup></p>" for one in rest)
    found = from_html(page(f"<div class='content'><div>{story}</div>{TEASERS}</div>"))
    assert (found.title, unwrap(found.text)) == ("Harbour bridge to reopen", f"OSLO -- {ENGLISH}")


def test_the_headline_is_the_title_where_the_metadata_gives_the_sites():
    headline = "Harbour bridge to reopen on Monday"
    source = page(f"<h1>{headline}</h1><article><p>{ENGLISH}</p></article>", headline)
    tagged = source.replace("<head>", "<head><meta property='og:title' content='Latest news'>")
    assert from_html(tagged).title == headline


def test_a_page_saved_as_one_file_is_read():
    saved = f"Content-Type: text/html\n\n{page(f'<article><p>{ENGLISH}</p></article>')}"
    assert from_archive(saved.encode()).text == ENGLISH


@pytest.mark.parametrize(
    "source",
    [
        page(TEASERS, "The Courier"),
        page("<div id='app'></div><noscript>Please enable JavaScript to use this site.</noscript>"),
        page("<p>Subscribe today to keep reading all of the news from the Courier.</p>"),
        page("<p>We looked everywhere, but that page is not here any more, we fear.</p>", "404"),
    ],
)
def test_a_page_with_no_article_says_so(source):
    with pytest.raises(Problem) as refusal:
        from_html(source)
    assert refusal.value.code == "no_article"


@pytest.mark.parametrize("stored_by_row", [False, True])
def test_columns_are_read_downwards_however_the_file_stores_them(stored_by_row):
    rows = textwrap.wrap(ENGLISH, 46)
    body = column(rows[:8]) + column(["Table 1: Costs of the bridge."], x=300)
    body += column(rows[8:], x=300, y=130)
    around = [
        (50, 60, 16, "Repairing a Harbour Bridge on a Small Budget in Under a Year"),
        (50, 660, 8, "The council paid for this study, and saw it first."),
        (50, 700, 10, "Proceedings of the Ninth Meeting on Bridges, pages 1-9."),
    ]
    body = sorted(body, key=lambda line: line[1]) if stored_by_row else body
    found = from_pdf(io.BytesIO(drawn_pdf([around + body])))
    assert found.title == around[0][3]
    assert found.text == f"{found.title}\n\n{ENGLISH}"


def test_a_table_across_the_gutter_does_not_mix_the_columns_below_it():
    rows = textwrap.wrap(ENGLISH, 46)
    table = column(["a cell in the middle of the page"] * 2, x=220, y=40, size=8)
    found = from_pdf(io.BytesIO(drawn_pdf([table + column(rows[:8]) + column(rows[8:], x=300)])))
    assert found.text.endswith(ENGLISH)


@pytest.mark.parametrize(
    "broken",
    [
        "auto|matically",
        "coun|ter",
        "high-|dimensional",
        "state-of-|the-art",
        "anak-|anak",
        "non-|US",
    ],
)
def test_a_word_broken_at_a_lines_end_keeps_only_its_own_hyphen(broken):
    before, after = broken.split("|")
    rows = [f"an {before.rstrip('-')}-", f"{after} thing"]
    assert Joiner(rows).join(rows) == f"an {before}{after} thing"


def saved(document):
    document.save(file := io.BytesIO())
    return file


def test_word_gives_no_table_cells_or_footnote_marks():
    document = docx.Document()
    paragraph = document.add_paragraph("We had N = 186")
    for raised, plain in [("1", " on 40 m"), ("2", " by the 3"), ("rd", " of May.")]:
        paragraph.add_run(raised).font.superscript = True
        paragraph.add_run(plain)
    document.add_table(1, 1).cell(0, 0).text = "Mean age was 31."
    document.add_paragraph("Table of ages", style="Caption")
    document.add_paragraph("Paint the rails", style="List Bullet")
    found = from_word(saved(document))
    assert found.text == "We had N = 186 on 40 m² by the 3rd of May.\n\n- Paint the rails"
    assert [notice.code for notice in found.warnings] == ["tables_not_read"]


def test_a_word_document_laid_out_in_a_table_is_read():
    document = docx.Document()
    document.add_table(1, 1).cell(0, 0).text = ENGLISH
    assert from_word(saved(document)).text == ENGLISH


def test_markdown_keeps_its_list_and_loses_its_table():
    found = from_markdown("# Plan\n\n* Paint *it*[^1]\n* Open it\n\n|a|b|\n|-|-|\n|Cell one.|2|\n")
    assert (found.title, found.text) == ("Plan", "Plan\n\n- Paint it\n\n- Open it")


CUES = [("Ana", "The rent goes up"), ("Ana", "in June &amp; July."), ("Bo Li", "We will move.")]


@pytest.mark.parametrize(
    ("name", "head", "cue"),
    [
        (
            "a.vtt",
            "WEBVTT\n\nNOTE made up\n\n",
            "00:0{0}.000 --> 00:09.000 line:0\n<v {1}>{2}</v>\n\n",
        ),
        ("a.srt", "", "{0}\r\n00:00:0{0},000 --> 00:00:09,000\r\n{1}: <i>{2}</i>\r\n\r\n"),
        ("a.txt", "", "{0}\n00:00:0{0},000 --> 00:00:09,000\n{1}: {2}\n"),
    ],
)
def test_captions_become_whole_turns(name, head, cue):
    source = head + "".join(cue.format(number, *one) for number, one in enumerate(CUES, start=1))
    text = extract(io.BytesIO(source.encode()), name).text
    assert text == "Ana: The rent goes up in June & July.\nBo Li: We will move."


def test_a_packed_document_is_read():
    assert extract(io.BytesIO(gzip.compress(b"# Hi\n\nIt *rained*.")), "a.md.gz").title == "Hi"


def test_a_document_that_takes_too_much_memory_is_refused(monkeypatch):
    monkeypatch.setattr(extraction, "LIMITS", replace(extraction.LIMITS, memory_bytes=30 << 20))
    file = io.BytesIO()
    with zipfile.ZipFile(saved(docx.Document())) as good, zipfile.ZipFile(file, "w") as swollen:
        for name in good.namelist():
            empty = b"<w:body>" + b"<w:p/>" * 3_000_000
            swollen.writestr(name, good.read(name).replace(b"<w:body>", empty))
    with pytest.raises(Problem) as refusal:
        extract(file, "a.docx")
    assert refusal.value.status in (413, 422)
