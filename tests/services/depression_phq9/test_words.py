import pytest

from services.depression_phq9.words import answer_from_words, is_no_answer

SCALES = [
    "Not at all|Several|More than half|Nearly every",
    "never|on several days|> half the days|Almost daily",
    "Not at all (0 days)|Several days (1-7 days)|Over half of the days [2]|3=Nearly everyday",
    "Ningún día|Varios días|Más de la mitad de los días|Casi todos los días",
    "0 - Para nada|1 - Varios dias|2 - MAS DE LA MITAD|3 - Casi cada día",
    "Tidak pernah|Beberapa hari|Lebih dari separuh waktu|Hampir setiap hari",
    "Tidak sama sekali|beberapa hari|Lebih dari setengah hari|Hampir tiap hari",
    "Nenhuma vez|Vários dias|Mais da metade dos dias|Quase todos os dias",
    "Nenhum dia|Menos de uma semana|Uma semana ou mais|Quase todo dia",
    "Jamais|Plusieurs jours|Plus de la moitié du temps|Presque tous les jours",
    "Überhaupt nicht|An einzelnen Tagen|An mehr als der Hälfte der Tage|Beinahe jeden Tag",
    "完全不会|好几天|一半以上的天数|几乎每天",
    "完全沒有（0分）|幾天|超過一半的日子|近乎每天",
    "Not at all / Nunca|Several days (Varios días)|Over half/一半以上|Almost daily/几乎每天",
]


@pytest.mark.parametrize("scale", SCALES)
def test_the_standard_words(scale):
    assert [answer_from_words(words) for words in scale.split("|")] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "words",
    [
        *("Sometimes", "Often", "Every day", "Half the days", "< half the days", "Less than half"),
        *("A veces", "Casi nunca", "Kadang-kadang", "Hampir tidak pernah", "Fast nie", "几乎没有"),
        *("Not at all / Several days", "Several days (not sure)", "2-3 days", "1", "", "()"),
    ],
)
def test_other_words_are_not_guessed_at(words):
    assert answer_from_words(words) is None


def test_no_answer_in_other_languages():
    assert all(map(is_no_answer, ["No sé", "Não sei", "Keine Angabe", "Tidak tahu", "Weiß nicht"]))
    assert not any(map(is_no_answer, ["No seguido", "Tidak pernah"]))
