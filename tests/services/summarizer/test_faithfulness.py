import pytest

from services.summarizer.entailment import EntailmentSettings
from services.summarizer.faithfulness import Checker
from services.summarizer.sentences import split

SOURCES = {
    "en": "Mayor Ann Roe said the repair cost $4.2 million. She thanked the town. Engineer Tom "
    "Lind built 1,200 new piers in three months. He will retire in June. The ferry won't run after "
    "Friday. The bridge will reopen on Monday. There is no evidence that the paint harms fish.",
    "id": "Wali Kota Ani Rahma menyebut perbaikan menelan Rp 42 miliar. Feri tidak akan "
    "beroperasi setelah Jumat. Jembatan (JPO) dibuka pada hari Senin, kata Ani. Jika hujan turun, "
    "pasar ditutup. Budi menuduh Harun mencuri semen. Anak dari Sari ditangkap polisi.",
}


class Credulous:
    """Believes everything, so that only the rules about words can refuse."""

    settings = EntailmentSettings(threshold=4)

    def probability(self, premise, claim):
        return 0.999


def check(claim, language="en", model=None, previous=None):
    return Checker(split(SOURCES[language], language), language, model).check(claim, previous)


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("the bridge will reopen on Monday", "copied"),
        ("The paint harms fish.", "entailed"),  # Part of a sentence is no plain copy.
        ("Tom Lind built 1200 piers in 3 months.", "entailed"),
        ("The repair cost $4.2 million, Mayor Roe says.", "entailed"),
        ("Tom Lind built 1,201 new piers.", "wrong_number"),
        ("The repair cost $42 million.", "wrong_number"),
        ("The repair cost $4.2 million, Ann Lind said.", "wrong_name"),
    ],
)
def test_what_the_model_may_miss_is_found_by_words(claim, reason):
    assert check(claim, model=Credulous()).reason == reason


@pytest.mark.parametrize(
    ("previous", "reason"),
    [("Tom Lind built new piers.", "copied"), ("Ann Roe thanked the town.", "wrong_person")],
)
def test_a_pronoun_must_mean_whom_it_meant_in_the_text(previous, reason):
    assert check("He will retire in June.", previous=previous).reason == reason


def test_a_role_must_not_follow_a_passing_mention_of_someone_else_in_it():
    birth, hale = "The boy fell ill, like his birth mother.", "Mrs Hale, his mother, had fed him."
    charge = "The mother was charged."
    checker = Checker(split(f"{birth} {hale} {charge}", "en"), "en", None)
    assert checker.check(charge, birth).reason == "wrong_person"
    assert checker.check(charge, hale).reason == "copied"


@pytest.mark.parametrize(
    ("claim", "supported"),
    [
        ("Feri tidak akan beroperasi setelah Jumat.", True),
        ("Jembatan dibuka pada hari Senin.", True),
        ("Jembatan dibuka, kata Ani.", True),
        ("Feri akan beroperasi setelah Jumat.", False),
        ("Pasar ditutup.", False),
        ("Budi mencuri semen.", False),
        ("Harun mencuri semen.", False),
        ("Harun menuduh Budi mencuri semen.", False),
        ("Sari ditangkap polisi.", False),
        ("Wali Kota Ani Rahma menyebut perbaikan menelan Rp 42.", False),
        ("Jembatan dibuka pada hari Jumat.", False),
        ("Jembatan dibuka pada hari Senen.", False),
    ],
)
def test_without_a_model_only_whole_phrases_may_be_left_out(claim, supported):
    assert check(claim, "id").supported == supported


def test_a_fused_sentence_is_traced_to_both_sources():
    verdict = check("The repair cost $4.2 million and the bridge will reopen on Monday.")
    assert sorted(source.text[:10] for source in verdict.sources) == ["Mayor Ann ", "The bridge"]
