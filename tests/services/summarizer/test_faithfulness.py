import pytest

from services.summarizer.faithfulness import Checker
from services.summarizer.lexicon import LEXICONS
from services.summarizer.sentences import split

SOURCES = {
    "en": "Mayor Ann Roe said the repair cost $4.2 million. Engineer Tom Lind built 1,200 new "
    "piers in three months. The ferry won't run after Friday. The bridge will reopen on Monday. "
    "There is no evidence that the paint harms fish. A storm killed 27 people in the old town, "
    "and the floods that came later wounded 151 sailors. Lind denied taking bribes.",
    "id": "Wali Kota Ani Rahma menyebut perbaikan menelan Rp 42 miliar. Feri tidak akan "
    "beroperasi setelah Jumat. Jembatan dibuka pada hari Senin.",
}


def check(claim, language="en", cased=True):
    sentences = split(SOURCES[language], language)
    return Checker(sentences, LEXICONS[language], cased).check(claim)


@pytest.mark.parametrize(
    ("claim", "fault"),
    [
        ("The repair cost $4.2 million, Mayor Roe says.", None),
        ("Tom Lind built 1200 piers in 3 months.", None),
        ("The ferry will not run after Friday.", None),
        ("Repairs cost $4.2 million and the bridge will reopen on Monday.", None),
        ("A storm killed twenty-seven people.", None),
        ("A storm killed twenty people.", "number"),
        ("Lind denies taking bribes.", None),
        ("The repair cost $4.5 million.", "number"),
        ("The repair cost $42 million.", "number"),
        ("The repair cost $4.2 billion.", "number"),
        ("Tom Lind built new piers in four months.", "number"),
        ("A storm killed 151 people.", "number"),
        ("Mayor Ann Smith said the repair cost $4.2 million.", "name"),
        ("Smith said the repair cost $4.2 million.", "name"),
        ("Ann Lind said the repair cost $4.2 million.", "name"),
        ("The bridge will reopen on Tuesday.", "name"),
        ("The ferry will run after Friday.", "negation"),
        ("The bridge will not reopen on Monday.", "negation"),
        ("The bridge won’t reopen on Monday.", "negation"),
        ("The ferry will run after Friday and the bridge will not reopen on Monday.", "negation"),
        ("The paint harms fish.", "negation"),
        ("Lind was taking bribes.", "negation"),
        ("The bridge is a lovely spot for summer picnics.", "wording"),
    ],
)
def test_english_departures_are_found(claim, fault):
    assert check(claim).fault == fault


@pytest.mark.parametrize(
    ("claim", "fault"),
    [
        ("Feri tak beroperasi setelah Jumat.", None),
        ("Perbaikan menelan Rp 42 juta.", "number"),
        ("Wali Kota Budi menyebut perbaikan menelan Rp 42 miliar.", "name"),
        ("Feri akan beroperasi setelah Jumat.", "negation"),
        ("Jembatan belum dibuka pada hari Senin.", "negation"),
    ],
)
def test_indonesian_departures_are_found(claim, fault):
    assert check(claim, "id").fault == fault


def test_a_lower_case_model_may_bring_no_new_word():
    assert check("Wali Kota budi menyebut perbaikan menelan Rp 42 miliar.", "id", False).fault


def test_a_fused_sentence_is_traced_to_both_sources():
    verdict = check("The repair cost $4.2 million and the bridge will reopen on Monday.")
    assert sorted(source.text[:10] for source in verdict.sources) == ["Mayor Ann ", "The bridge"]
