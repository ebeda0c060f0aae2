import json

import pytest

from core.errors import Problem
from services.summarizer.corpus import read_articles

FIRST, SECOND = ["Feri", "(", "gratis", ")", "tiba", "."], ['"', "Bagus", ",", '"', "katanya", "."]
TEXT = 'Feri (gratis) tiba. "Bagus," katanya.'


def read(tmp_path, content, name="data.jsonl"):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return read_articles([tmp_path / name])


def test_a_csv_with_other_column_names(tmp_path):
    [article] = read(tmp_path, 'Headline;Article;Highlights\nNews;"It fell; we ran.";[1] Fall\n')
    assert (article.title, article.text, article.summary) == (
        "News",
        "It fell; we ran.",
        "[1] Fall",
    )


def test_indosum(tmp_path):
    record = {
        "paragraphs": [[FIRST, SECOND], [["Selesai", "."]]],
        "gold_labels": [[False, False], [True]],
        "summary": [FIRST],
    }
    [article] = read(tmp_path, record)
    assert article.text == f"{TEXT}\n\nSelesai."
    assert (article.summary, article.extract) == ("Feri (gratis) tiba.", "Selesai.")


def test_a_liputan6_folder(tmp_path):
    record = {"clean_article": [FIRST, SECOND], "clean_summary": [FIRST], "extractive_summary": [0]}
    for number in (1, 2, 3):
        (tmp_path / f"{number}.json").write_text(json.dumps(record | {"id": number}, indent=1))
    articles = read_articles([tmp_path], limit=2)
    assert [(one.id, one.text) for one in articles] == [("1", TEXT), ("2", TEXT)]
    assert articles[0].extract == "Feri (gratis) tiba."


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "It fell."}, "no column named 'summary'"),
        ({"text": "It fell.", "summary": " "}, "Row 1, column 'summary'"),
        ({"text": "", "summary": "Fall"}, "Row 1 has no text"),
        ({"clean_article": [[1]], "summary": "Fall"}, "not a list of sentences"),
        ({"clean_article": [FIRST], "summary": "A", "extractive_summary": [4]}, "does not fit"),
    ],
)
def test_a_bad_record_is_named(tmp_path, record, message):
    with pytest.raises(Problem, match=f"data.jsonl: .*{message}"):
        read(tmp_path, record)
