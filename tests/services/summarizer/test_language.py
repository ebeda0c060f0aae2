import pytest

from core.errors import Problem
from services.summarizer.language import resolve_language
from tests.services.summarizer.texts import ENGLISH, FRENCH, INDONESIAN

OTHERS = [
    FRENCH,
    "Jambatan itu akan dibuka pada hari Isnin kerana kerja yang dirancang sudah siap.",
    "Bonjour tout le monde.",
    "De brug gaat maandag weer open, elf maanden nadat de storm twee pijlers had verwoest.",
    "Die Brücke wird am Montag wieder geöffnet, was die Händler sehr freut.",
    "La ciudad reabrirá el puente el lunes, once meses después de la tormenta.",
    "Bubuksan muli ng bayan ang tulay sa Lunes, labing-isang buwan matapos ang bagyo.",
    "这座桥将于周一重新开放，距离风暴已有十一个月。",
    "Мост снова откроется в понедельник, через одиннадцать месяцев после шторма.",
]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (ENGLISH, "en"),
        (ENGLISH.upper(), "en"),
        ("Sales rose. Costs fell.", "en"),
        ("Hello world.", "en"),
        (INDONESIAN, "id"),
        ("Harga naik. Warga protes.", "id"),
        (f"{ENGLISH} {INDONESIAN * 6}", "id"),
    ],
)
def test_a_supported_language_is_detected(text, language):
    assert resolve_language(text, None) == resolve_language(text, language) == language


@pytest.mark.parametrize("text", OTHERS)
def test_another_language_is_refused(text):
    with pytest.raises(Problem, match="supported language"):
        resolve_language(text, None)


@pytest.mark.parametrize(
    ("text", "declared", "code"),
    [
        (INDONESIAN, "en", "language_mismatch"),
        (ENGLISH, "id", "language_mismatch"),
        ("Warga memprotes kenaikan harga beras di pasar kota kemarin.", "en", "language_mismatch"),
        (FRENCH, "en", "unsupported_language"),
    ],
)
def test_a_declared_language_cannot_send_a_text_to_the_wrong_model(text, declared, code):
    with pytest.raises(Problem) as refusal:
        resolve_language(text, declared)
    assert refusal.value.code == code
