import contextlib
import csv

import pytest

from core.errors import Problem
from tests.support.posts import made_up_posts
from trainer.recipes.depression_text.data import TextOptions, folds, read_texts, split_off
from trainer.recipes.rows import Rows

POSTS = made_up_posts(60)
SEVERE = TextOptions(positive_labels=["severe"])


@pytest.fixture
def write(tmp_path):
    def write(header, rows, encoding="utf-8", **dialect):
        with (tmp_path / "posts.csv").open("w", encoding=encoding, newline="") as file:
            csv.writer(file, **dialect).writerows([header, *rows])
        return [tmp_path / "posts.csv"]

    return write


def test_a_file_as_a_spreadsheet_saves_it_reads_like_a_clean_one(write):
    clean = read_texts(write(("text", "label"), POSTS))
    rows = [(text, ("No", "YES")[label]) for text, label in POSTS]
    assert read_texts(write((" Post", "Depressed?"), rows, "cp1252", delimiter=";")) == clean


def test_repeats_are_kept_once_and_disputed_ones_never(write):
    extra = [("Lovely day!", 0), ("lovely   day", 0), ("Oh well.", 0), ("OH WELL", 1), ("123", 1)]
    rows = Rows()
    words = [text.words for text in read_texts(write(("text", "label"), POSTS + extra), rows=rows)]
    assert (rows.read, rows.labels) == (65, {"no signs": 31, "signs": 30})
    assert rows.dropped == {"a repeat": 1, "a repeat whose labels differ": 2, "no words": 1}
    assert (words.count("lovely day"), words.count("oh well"), words.count("")) == (1, 0, 0)


@pytest.mark.parametrize("label", ["2", "-1", "0.1", "positive", "", "private"])
def test_an_unclear_label_is_refused_by_row_and_column(write, label):
    with pytest.raises(Problem, match="Row 62, column 'label'") as refusal:
        read_texts(write(("text", "label"), [*POSTS, ("Some text", label)]))
    assert "private" not in refusal.value.detail


def test_other_labels_can_be_named(write):
    files = write(("text", "label"), [(text, ("mild", "Severe")[label]) for text, label in POSTS])
    assert [text.label for text in read_texts(files, SEVERE)][:4] == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("listed", "other", "is_refused"),
    [
        ("at risk", "At-Risk", True),
        ("at risk", "at_riks", True),
        ("severe", "severely", True),
        ("1", "1.0", True),
        ("at risk", "not at risk", False),
        ("depression", "no depression", False),
        ("level 1", "level 0", False),
        ("group a", "group b", False),
        ("1", "-1", False),
    ],
)
def test_a_label_that_only_looks_like_a_listed_one_is_refused(write, listed, other, is_refused):
    files = write(("text", "label"), [(text, (other, listed)[label]) for text, label in POSTS])
    with pytest.raises(Problem, match="looks like one") if is_refused else contextlib.nullcontext():
        assert sum(text.label for text in read_texts(files, TextOptions(positive_labels=[listed])))


def test_columns_can_be_named(write):
    options = TextOptions(text_column="Entry", label_column="Verdict")
    texts = read_texts(
        write(("Entry", "Verdict", "label"), [(*post, 0) for post in POSTS]), options
    )
    assert [(text.text, text.label) for text in texts] == POSTS


def test_one_class_alone_is_refused(write):
    with pytest.raises(Problem, match="0 with signs"):
        read_texts(write(("text", "label"), [(text, 0) for text, _ in POSTS]))


def test_no_author_is_on_both_sides_of_a_split(write):
    rows = [(*post, f"writer {number // 4}") for number, post in enumerate(POSTS)]
    for kept, held_out in folds(read_texts(write(("text", "label", "Author"), rows)), seed=1):
        assert held_out
        assert not {text.author for text in kept} & {text.author for text in held_out}


def test_a_split_column_is_obeyed(write):
    rows = [(*post, "Test" if number < 8 else "train") for number, post in enumerate(POSTS)]
    _, held_out = split_off(read_texts(write(("text", "label", "split"), rows)), "test", 0)
    assert [text.text for text in held_out] == [text for text, _ in POSTS[:8]]
