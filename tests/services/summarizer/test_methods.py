"""The generative methods, around a model whose words the test dictates."""

import re

import pytest

from services.summarizer import methods
from services.summarizer.draft import Draft
from services.summarizer.extractive import read_brief
from services.summarizer.schemas import SummarizeRequest
from services.summarizer.writer import Writer
from tests.services.summarizer.test_faithfulness import Credulous
from tests.services.summarizer.texts import ENGLISH, INDONESIAN, made_up_sentences

REOPENS = "Marlow Bay will reopen its harbour bridge on Monday."
COST = "The repair cost $4.2 million."
LORRIES = "Heavy lorries must keep to the detour until load tests end in June."
FERRY = "The ferry will not run after Friday."
CREDULOUS = Credulous()


class ScriptedBart:
    """Counts a word as a token. Without a script, it repeats what it reads."""

    def __init__(self, script=None, max_input_tokens=1000, lowercase=False):
        self.script, self.max_input_tokens, self.lowercase = script, max_input_tokens, lowercase
        self.read, self.written = [], ""

    def count_tokens(self, text):
        return len(text.split())

    def generate(self, text, **_):
        assert self.count_tokens(text) <= self.max_input_tokens
        self.read.append(text)
        for piece in re.findall(".{1,3}", self.script or text[:250]):
            self.written += piece
            yield piece


@pytest.fixture
def write(forest):
    def write(
        bart, text=ENGLISH, method=methods.abstractive, checker=CREDULOUS, focus=None, **limits
    ):
        limits = {f"max_{unit}": limit for unit, limit in limits.items()}
        brief = read_brief(SummarizeRequest(text=text, focus=focus, **limits), "en", forest)
        draft = Draft(brief.document, brief.budget)
        list(method(brief, draft, Writer(bart, "en", 1, lambda: False, checker)))
        return draft

    return write


def codes(draft):
    return [warning.code for warning in draft.warnings]


def test_sentences_point_to_their_sources_and_an_unfinished_one_is_dropped(write):
    draft = write(ScriptedBart(f"{REOPENS} {COST[:-1]} . Engineers replaced the"))
    assert draft.text() == f"{REOPENS} {COST}"
    assert all(sentence.generated for sentence in draft.sentences)
    [source] = draft.sentences[1].sources
    assert ENGLISH[source.start : source.end].startswith("The repair cost")


def test_a_sentence_cut_off_at_an_abbreviation_is_dropped(write):
    assert (
        write(ScriptedBart(f"{REOPENS} Engineers replaced the piers, said Dr.")).text() == REOPENS
    )


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        (f"{REOPENS}. {COST}..", [REOPENS, COST]),
        (
            f'The piers are now "concrete ones" {COST} Drivers faced "a detour"',
            ['The piers are now "concrete ones."', COST, 'Drivers faced "a detour."'],
        ),
        ('The "harbour bridge" Monday will reopen.', ['The "harbour bridge" Monday will reopen.']),
    ],
)
def test_each_written_sentence_ends_in_one_full_stop(write, script, wanted):
    assert [sentence.text for sentence in write(ScriptedBart(script)).sentences] == wanted


def test_an_unfaithful_sentence_is_replaced_by_its_source(write):
    draft = write(
        ScriptedBart(f"{REOPENS} The ferry will not run after Friday 13. {FERRY} {COST} {LORRIES}")
    )
    assert draft.text() == f"{REOPENS} {FERRY} {COST} {LORRIES}"
    origins = [sentence.origin for sentence in draft.sentences]
    assert origins == ["written", "replaced", "written", "copied"]
    assert codes(draft) == ["sentence_replaced"]


def test_a_failed_opening_whose_source_cannot_open_gets_another(write):
    text = f"{ENGLISH} But not if the wind is from the north, the pilots warned."
    draft = write(ScriptedBart(f"The 9 pilots warned of wind from the north. {COST}"), text)
    assert draft.sentences[0].origin == "replaced"
    assert draft.text().startswith("The town of Marlow Bay")


def test_of_like_sentences_the_one_that_stands_in_is_the_forests_choice(write):
    text = f"{ENGLISH} A painter hopes that the harbour bridge will reopen in blue."
    [sentence] = write(ScriptedBart("The harbour bridge will reopen in 9 days."), text).sentences
    assert sentence.text.startswith("The town of Marlow Bay")


@pytest.mark.parametrize("part", ["Two things were done:.", '"Two things were done.'])
def test_the_opening_of_a_list_or_a_quotation_is_not_published_even_if_copied(write, part):
    draft = write(ScriptedBart(f"{REOPENS} {LORRIES} {part}"), f"{ENGLISH} {part}")
    assert draft.text() == f"{REOPENS} {LORRIES}"


def test_once_the_gist_is_given_an_unfaithful_sentence_is_dropped(write):
    draft = write(ScriptedBart(f"{REOPENS} {LORRIES} The ferry will not run after Friday 13."))
    assert draft.text() == f"{REOPENS} {LORRIES}"


def test_without_a_checker_only_an_abridgement_is_kept(write):
    draft = write(ScriptedBart(f"The ferry will run after Friday. {COST}"), checker=None)
    assert draft.text() == f"{FERRY} {COST}"


@pytest.mark.parametrize(
    "first", ["They replaced the wooden piers.", 'Engineers replaced "the wooden piers.']
)
def test_a_sentence_about_nobody_or_with_an_open_quotation_is_replaced(write, first):
    [sentence] = write(ScriptedBart(first)).sentences
    assert sentence.origin == "replaced"
    assert sentence.text.startswith(("The town of", "Engineers replaced the wooden"))


@pytest.mark.parametrize("method", [methods.abstractive, methods.hybrid])
def test_a_focus_decides_what_the_model_reads(write, method):
    wanted = "Odile Varga was named keeper of the lighthouse on Monday."
    sentences, bart = made_up_sentences(100), ScriptedBart()
    write(bart, " ".join([*sentences[:70], wanted, *sentences[70:]]), method, focus="Odile Varga")
    assert wanted in " ".join(bart.read)
    assert len(" ".join(bart.read).split()) < 500


@pytest.mark.parametrize("limit", [{"words": 15}, {"sentences": 2}])
def test_the_model_is_stopped_at_the_limit(write, limit):
    bart = ScriptedBart(f"{REOPENS} {COST} {FERRY} Heavy lorries must keep to the detour.")
    assert write(bart, **limit).text() == f"{REOPENS} {COST}"
    assert "lorries" not in bart.written


def test_a_source_sentence_stands_in_when_nothing_generated_fits(write):
    draft = write(ScriptedBart(REOPENS), words=8)
    assert (draft.text(), codes(draft)) == (FERRY, ["not_rewritten"])


def test_the_reply_says_when_nothing_fits(write):
    draft = write(ScriptedBart(REOPENS), words=3)
    assert not draft.sentences
    assert "no_sentence_fits" in codes(draft)


@pytest.mark.parametrize("method", [methods.abstractive, methods.hybrid])
def test_a_two_sentence_text_never_reaches_the_model(write, method):
    bart = ScriptedBart()
    draft = write(bart, f"{REOPENS} {COST}", method)
    assert not bart.read
    assert draft.sentences
    assert not any(sentence.generated for sentence in draft.sentences)


@pytest.mark.parametrize("count", [19, 21, 30, 45, 200])
def test_the_model_reads_every_sentence_of_a_long_text(write, count):
    sentences, bart = made_up_sentences(count), ScriptedBart(max_input_tokens=200)
    draft = write(bart, " ".join(sentences))
    assert all(sentence in " ".join(bart.read) for sentence in sentences)
    assert not draft.warnings


def test_every_passage_of_a_long_text_adds_to_the_summary(write):
    text, bart = " ".join(made_up_sentences(100)), ScriptedBart(max_input_tokens=200)
    draft = write(bart, text, words=200)
    assert {4 * one.sources[0].start // len(text) for one in draft.sentences} == {0, 1, 2, 3}


def test_passages_that_the_limit_has_no_room_for_are_reported(write):
    bart = ScriptedBart(max_input_tokens=200)
    draft = write(bart, " ".join(made_up_sentences(100)), sentences=2)
    assert (len(draft.sentences), len(bart.read), codes(draft)) == (2, 2, ["passages_left_out"])


def test_hybrid_gives_the_model_only_the_forests_sentences(write):
    bart = ScriptedBart()
    write(bart, " ".join(made_up_sentences(100)), methods.hybrid)
    [read] = bart.read
    assert 150 < len(read.split()) <= methods.HYBRID_PASSAGE_WORDS


def test_an_indonesian_sentence_is_kept_from_the_english_model(write):
    bart, foreign = ScriptedBart(), "Feri itu tidak akan beroperasi dan warga sudah tahu."
    draft = write(bart, f"{foreign} {ENGLISH} {INDONESIAN[:137]}")
    assert bart.read == [ENGLISH]
    assert codes(draft) == ["sentences_not_read"]


def test_a_lower_case_model_gets_its_capitals_back(write):
    bart = ScriptedBart(f"{REOPENS} {COST}".lower(), lowercase=True)
    assert write(bart).text() == f"{REOPENS} {COST}"
