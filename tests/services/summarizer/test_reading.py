"""Summaries of texts as people bring them, read as an editor would."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.summarizer.context import Context
from services.summarizer.document import Document
from services.summarizer.draft import Draft
from services.summarizer.extractive import extractive, read_brief
from services.summarizer.schemas import SummarizeRequest
from services.summarizer.sentences import split
from services.summarizer.steering import naming
from services.summarizer.transcripts import without_filler
from tests.services.summarizer.texts import ENGLISH, INDONESIAN, made_up_sentences

MEETING = [
    ("Chair", "Good morning, everyone. Is the camera on?"),
    ("Ana Ruiz", "Yes, the camera is on."),
    ("Chair", "Okay, so, um, first is the roof of the depot."),
    ("Bo", "The surveyor found rot in the beams. Repairs would cost, uh, forty thousand."),
    ("Ana Ruiz", "Mm-hmm, sure."),
    ("Chair", "Then we have decided. We will sell the depot and rent a yard in Elm Road."),
    ("Ana Ruiz", "I will call the the agent by Friday."),
    ("Chair", "Okay, thanks, everyone."),
]
RACE = (
    "Rain fell on the last day of the Hill Tour. Mara Voss attacked on the final climb. "
    "She won the Hill Tour by two minutes after the rain on the final climb. "
    "That rider has now won the Hill Tour three times. In 2019, she crashed on the final climb. "
    'But the rain on the Hill Tour kept the crowds away. "The final climb of the tour was brutal. '
    + " ".join(made_up_sentences(8))
    + ' I loved the rain on the Hill Tour," Voss said.'
)


def summary(forest, text, **fields):
    brief = read_brief(SummarizeRequest(text=text, **fields), "en", forest)
    draft = Draft(brief.document, brief.budget)
    for sentence in extractive(brief, draft):
        assert sentence.text == text[sentence.sources[0].start : sentence.sources[0].end]
    return draft.text()


def wordings(text, language="en"):
    return [sentence.wording for sentence in Document.read(text, language).sentences]


@pytest.mark.parametrize(
    "form",
    [
        "{0}: {1}\n",
        "[00:01:02] {0} (guest): {1}\r\n\r\n",
        "{0}  1:02\n{1}\n\n",
        "**{0}:** {1}\n",
        "00:01.000 --> 00:02.000\n<v {0}>{1}\n\n",
    ],
)
def test_a_meeting_gives_whole_turns_under_their_speakers_without_filler(forest, form):
    text = "".join(form.format(*turn) for turn in MEETING)
    assert summary(forest, text, max_words=200).splitlines() == [
        "Chair: First is the roof of the depot.",
        "Bo: The surveyor found rot in the beams. Repairs would cost forty thousand.",
        "Chair: Then we have decided. We will sell the depot and rent a yard in Elm Road.",
        "Ana Ruiz: I will call the agent by Friday.",
    ]


@given(words=st.integers(1, 60))
def test_speakers_names_count_towards_the_limit(forest, words):
    text = "\n".join(map(": ".join, MEETING))
    assert len(summary(forest, text, max_words=words).split()) <= words


@pytest.mark.parametrize(
    "speech",
    [
        "The gap is 5 mm wide.",
        "Take her to the ER now.",
        "No, no, he had had enough.",
        "Bet 50 50.",
    ],
)
def test_words_that_only_look_like_filler_stay(speech):
    assert without_filler(speech) == speech


def test_labels_in_a_story_make_no_transcript():
    text = "Date: 3 May\nPlace: Town hall\n" + ENGLISH.replace(". ", ".\n") + "\nNote: it may rain."
    assert not any(sentence.speaker for sentence in split(text, "en"))


def test_a_timetable_is_no_transcript():
    text = f"{ENGLISH}\n" + "Low tide: 04:10 local time\nHigh tide: 10:25 local time\n" * 5
    assert not any(sentence.spoken for sentence in split(text, "en"))


@pytest.mark.parametrize(
    "furniture",
    [
        "Baca juga: Jembatan Lain Akan Dibuka, Apa Sebabnya?",
        "BACA JUGA:Harga Beras Rp 12.000 di Teluk Damai",
        "Baca\xa0juga: Jembatan Lain Dibuka",
        "SCROLL TO CONTINUE WITH CONTENT",
        "Simak juga Video: Jembatan Dibuka",
        "[Gambas:Video 20detik]",
        "Simak berita selengkapnya di halaman selanjutnya.",
    ],
)
def test_a_scrapers_leftovers_are_no_sentences(furniture):
    first, rest = INDONESIAN.split("tiangnya. ")
    assert wordings(f"{first}tiangnya.\n{furniture}\n{rest}", "id") == wordings(INDONESIAN, "id")


def test_notices_captions_and_references_are_no_sentences():
    text = (
        f"Subscribe today to keep reading.\n\n{ENGLISH} Click here for more.\n\n"
        "Figure 2: The bridge after\nthe storm.\n\nReferences\n\nOakes, M. 2019. Bridges fall."
    )
    assert wordings(text) == wordings(ENGLISH)


@pytest.mark.parametrize(
    "sentence",
    [
        "Few people subscribe to the paper now.",
        "Recommended: take two tablets a day.",
        "Table 2 is where the mayor sat.",
        "This study of body image, the first in years, took a decade.",
        "Call threading.Thread to start one.",
        "See example.Com/News for the rest.",
    ],
)
def test_what_only_looks_like_furniture_stays(sentence):
    assert wordings(f"{ENGLISH} {sentence}\n{sentence}")[-2] == sentence


@pytest.mark.parametrize(("text", "language"), [(ENGLISH, "en"), (INDONESIAN, "id")])
def test_sentences_glued_at_the_full_stop_are_parted(text, language):
    assert wordings(re.sub(r"\. (?=[A-Z])", ".", text), language) == wordings(text, language)


def test_spaces_lost_around_links_come_back_but_names_stay_whole():
    text = (
        "Warga Sukamaju pergi keJakarta untuk melihatjembatan baru. "
        "Mereka menonton YouTube diTeluk Damai, lalu mempertanyakannya."
    )
    assert wordings(text, "id") == [
        "Warga Sukamaju pergi ke Jakarta untuk melihat jembatan baru.",
        "Mereka menonton YouTube di Teluk Damai, lalu mempertanyakannya.",
    ]
    assert wordings("Warga memakai eFishery untuk melihatkolam.", "id")[0].count(" ") == 4


@pytest.mark.parametrize(
    "sentence",
    [
        "Menurut |BMKG| hujan akan turun di wilayah |Bandung| dalam dua hari.",
        "Banyak tren |olahraga| yang beredar di kota itu.",
        "Pelatih baru,| Darman Kusuwirya,| tiba di |Jakarta| dengan kereta.",
    ],
)
def test_a_link_is_parted_from_the_words_on_both_sides(sentence):
    assert wordings(re.sub(r" ?\| ?", "", sentence), "id") == [sentence.replace("|", "")]


def test_a_word_that_the_lists_lack_is_not_cut_into_syllables():
    assert wordings("Warga pergi keJakarta membeli brokat dan stoples.", "id") == [
        "Warga pergi ke Jakarta membeli brokat dan stoples."
    ]


def test_letters_that_a_scraper_misread_are_mended():
    sentence = "The mayor’s café expects a rise of 2±1 percent."
    assert wordings(sentence.encode().decode("cp1252")) == [sentence]


@pytest.mark.parametrize(
    "caption",
    [
        "FILE - In this Nov. 29, 2016 photo, a ferry leaves. The bridge will reopen on Monday.",
        "A ferry leaves Marlow Bay. The bridge will reopen on Monday. (AP Photo/Ann Roe)",
    ],
)
def test_an_agencys_caption_is_not_taken_for_the_lead(caption):
    assert wordings(f"{caption}\n\n{ENGLISH}") == wordings(ENGLISH)


def test_a_countrys_adjective_names_the_country_of_the_title():
    text = "A Russian ship broke up on Monday. Crews cheered. It had left from Russia on Sunday."
    assert naming(Document.read(text, "en"), "Russia: ship lost").tolist() == [True, False, True]


def test_a_summary_does_not_open_on_what_is_someones():
    context = Context(
        Document.read("A report is out. Among its findings is a rise in rents.", "en")
    )
    assert not context.may_open(1)


def test_a_surname_or_the_report_comes_with_the_sentence_that_introduces_it():
    text = (
        "The bridge is safe. Engineer Tom Lind checked the piers. A report came out in May. "
        "The deck is new. Lind said that the piers are sound. The report praises the deck. "
        "The report of the council is late. Police said that the road is open."
    )
    context = Context(Document.read(text, "en"))
    assert list(map(context.needed, range(4, 8))) == [[1, 4], [2, 5], [6], [7]]


def test_the_said_thing_comes_with_the_sentence_that_says_it():
    text = (
        "Pasar Lereng ditutup mulai Senin. Para pedagang meminta keringanan sewa. "
        "Dinas masih mengkaji permintaan tersebut. Dinas akan membuka pasar tersebut pada Mei."
    )
    context = Context(Document.read(text, "id"))
    assert (context.needed(2), context.needed(3)) == ([1, 2], [3])


@pytest.mark.parametrize(
    ("text", "language", "promise"),
    [
        (ENGLISH, "en", "Here's what to know about the harbour bridge."),
        (INDONESIAN, "id", "Menurut pemerintah kota, berikut ini daftar biaya jembatan."),
    ],
)
def test_a_sentence_that_only_announces_a_list_is_not_used(text, language, promise):
    assert not Context(Document.read(f"{text} {promise}", language)).usable[-1]


@pytest.mark.parametrize(("formulas", "is_used"), [(1, True), (10, False)])
def test_amid_many_formulas_no_sentence_with_a_symbol_is_used(formulas, is_used):
    text = f"{ENGLISH} {'Let x = y + z = 2. ' * formulas}The deck holds when W = 0 on both piers."
    assert Context(Document.read(text, "en")).usable[-1] == is_used


def test_a_law_loses_the_mark_that_closes_its_inserted_clauses():
    text = "SEC. 2. CREDIT.\n\n``(a) A credit is allowed.\n\n``(b) It is at most $500.''."
    assert wordings(text)[-1] == "It is at most $500."


@given(words=st.none() | st.integers(7, 90), sentences=st.none() | st.integers(1, 5))
def test_no_pronoun_dangles_and_no_quotation_is_cut(forest, words, sentences):
    made = summary(forest, RACE, max_words=words, max_sentences=sentences, focus="Hill Tour climb")
    assert made.startswith(("Rain fell", "Mara Voss"))
    if re.search("She won|That rider|she crashed", made):
        assert "Mara Voss attacked on the final climb. She won" in made
    assert '"' not in made


def test_the_titles_subject_is_named(forest):
    text = f"{ENGLISH} The lane is the idea of Odile Brandt, a baker."
    assert "Brandt" not in summary(forest, text)
    assert "Odile Brandt" in summary(forest, text, title="Who Is Odile Brandt?")


@pytest.mark.parametrize(
    ("focus", "wanted"), [("lorry", "Heavy lorries"), ("What about the savings?", "cycle lane")]
)
def test_a_focus_steers_the_summary(forest, focus, wanted):
    assert wanted not in summary(forest, ENGLISH, max_sentences=1)
    assert wanted in summary(forest, ENGLISH, max_sentences=1, focus=focus)


def test_a_focus_on_a_speaker_gives_their_words(forest):
    made = summary(forest, "\n".join(map(": ".join, MEETING)), focus="What did Ruiz say?")
    assert made == "Ana Ruiz: I will call the agent by Friday."


def test_a_focus_that_the_text_lacks_is_reported(client):
    reply = client.post(
        "/v1/summarizer/summarize", json={"text": ENGLISH, "focus": "zebras"}
    ).json()
    assert [notice["code"] for notice in reply["warnings"]] == ["focus_not_found"]


def test_a_lists_items_get_a_line_each(forest):
    items = ["Repair the deck by May.", "Paint the rails in green", "Open the cycle lane in June."]
    text = "Plans:\n" + "\n".join(f"• {item}" for item in items)
    assert summary(forest, text, max_sentences=3).splitlines() == items


@pytest.mark.parametrize("gap", ["\n\n    ", " "])
def test_a_bill_gets_a_longer_summary_whose_clauses_keep_their_lead_in(forest, gap):
    clauses = [
        "SECTION 1. SHORT TITLE.",
        "This Act may be cited as the ``Footbridge Act''.",
        "SEC. 2. FINDINGS.",
        "Congress finds the following:",
        "(1) Many a county footbridge is rotten, and needs a grant.",
        "SEC. 3. GRANTS.",
        "(a) In General.--A county may use a grant to--",
        "(1) inspect any timber footbridge; and",
        "(2) train its own engineers.",
        *(f"(b) {one}" for one in made_up_sentences(60)),
    ]
    made = summary(forest, gap.join(clauses))
    assert made.startswith("This Act may be cited") and len(made.split()) > 90
    assert "rotten" not in summary(forest, gap.join(clauses), max_words=5000)
    answer = summary(forest, gap.join(clauses), focus="engineers", max_sentences=2)
    assert answer == "A county may use a grant to--\ntrain its own engineers."


PIECES = ["Ana: ", "Bo: ", "\n", "\n\n", "um, ", "He ran. ", '"', "But it fell", "(a) ", "--", ": "]
PIECES += ["SEC. 1. AB ", "00:01.000 --> 00:02.000\n", "Baca juga: ", "x = y ", "- ", "_", "İ", "?"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.none() | st.integers(1, 9))
def test_any_mixture_of_forms_is_summarised_within_its_limit(forest, text, words):
    made = summary(forest, f"{text}\n\nRain came.", max_words=words, title="Ana", focus="ran")
    assert len(made.split()) <= (words or 1000)
    assert made or words
