import pytest

from services.depression_phq9.demographics import TRAITS, trait_level
from services.depression_phq9.instrument import ITEM_LOINC, QUESTIONS
from services.depression_phq9.recognition import find_items

NINE = range(1, 10)
NEIGHBOURS = [
    "id",
    "Sleep quality",
    "Interest in your course",
    "PHQ9_total",
    "phq2_total",
    "PHQ severity",
    "Feeling nervous, anxious, or on edge",
    "Trouble relaxing",
    "Being so restless that it is hard to sit still",
    "How difficult have these problems made it for you to do your work?",
    *(f"gad7_{item}" for item in range(1, 8)),
]
REWORDED = [
    "I have had little interest in my usual activities",
    "I felt sad or depressed",
    "I had trouble sleeping",
    "I felt tired",
    "I had a poor appetite",
    "I felt like a failure, or guilty",
    "I had difficulty concentrating",
    "I moved slowly, or was fidgety",
    "I had thoughts of suicide or self-harm",
]
TOPICS = ["interest", "down", "sleep", "tired", "appetite", "guilt", "focus", "moving", "suicide"]
STEM = "Over the last 2 weeks, how often have you been bothered by the following?"
TRANSLATED = {
    "spanish": "Poco interés o placer en hacer cosas|Se ha sentido decaído(a), deprimido(a) o sin "
    "esperanzas|Dificultad para quedarse dormido(a), o ha dormido demasiado|Se ha sentido "
    "cansado(a) o con poca energía|Sin apetito o ha comido en exceso|Es un fracaso o ha quedado "
    "mal con su familia|Dificultad para concentrarse, como al leer el periódico|Ha hablado tan "
    "lento, o ha estado muy inquieto(a)|Estaría mejor muerto(a), o de lastimarse",
    "indonesian": "Kurang tertarik atau bergairah|Merasa murung atau putus asa|Sulit tidur, atau "
    "terlalu banyak tidur|Merasa lelah atau kurang bertenaga|Kurang nafsu makan atau terlalu "
    "banyak makan|Merasa gagal atau mengecewakan keluarga|Sulit berkonsentrasi, misalnya menonton "
    "televisi|Bergerak sangat lambat, atau gelisah|Merasa lebih baik mati atau ingin melukai diri",
    "portuguese": "Pouco interesse ou pouco prazer|Deprimido/a ou sem perspectiva|Dificuldade para "
    "pegar no sono, ou dormir mais do que de costume|Cansado/a ou com pouca energia|Falta de "
    "apetite ou comendo demais|É um fracasso ou decepcionou sua família|Dificuldade para se "
    "concentrar, como ver televisão|Lentidão, ou estar tão agitado/a|Pensar em se ferir ou que "
    "seria melhor estar morto/a",
    "french": "Peu d’intérêt ou de plaisir|Être triste, déprimé(e) ou désespéré(e)|Difficultés à "
    "s’endormir, ou dormir trop|Se sentir fatigué(e) ou manquer d’énergie|Avoir peu d’appétit ou "
    "manger trop|Le sentiment d’être nul(le), ou d’avoir déçu sa famille|Du mal à se concentrer, "
    "pour regarder la télévision|Parler si lentement, ou être si agité(e)|Penser qu’il vaudrait "
    "mieux mourir ou se faire du mal",
    "german": "Wenig Interesse oder Freude|Schwermut oder Hoffnungslosigkeit|Schwierigkeiten ein- "
    "oder durchzuschlafen oder vermehrter Schlaf|Müdigkeit oder keine Energie|Verminderter Appetit "
    "oder Bedürfnis zu essen|Ein Versager zu sein oder die Familie enttäuscht zu haben|Sich zu "
    "konzentrieren, z.B. beim Fernsehen|Verlangsamt, oder zappelig|Gedanken, dass Sie lieber tot "
    "wären oder sich Leid zufügen möchten",
    "chinese": "做事时提不起劲或没有兴趣|感到心情低落、沮丧或绝望|入睡困难或睡眠过多|"
    "感觉疲倦或没有活力|食欲不振或吃太多|觉得自己很失败，或让家人失望|对事物专注有困难，例如看电视|"
    "动作缓慢，或坐立不安|有不如死掉或伤害自己的念头",
}
HEADERS = {
    **{language: questions.split("|") for language, questions in TRANSLATED.items()},
    "wording": QUESTIONS,
    "numbered wording": [f" {i}. {q.upper()}? " for i, q in zip(NINE, QUESTIONS, strict=True)],
    "grid": [f"{STEM} [{question}]" for question in QUESTIONS],
    "grid named for the scale": [f"PHQ-9: in the last 2 weeks [{q}]" for q in QUESTIONS],
    "reworded": REWORDED,
    "topics": TOPICS,
    "prefixed topics": [f"phq9_{topic}" for topic in TOPICS],
    "nhanes": [f"DPQ0{item}0" for item in NINE],
    "loinc": ITEM_LOINC,
    **{
        pattern: [pattern.format(item) for item in NINE]
        for pattern in (
            *("phq9_{}", "phq{}", "PHQ_{}", "phq_9_{}", "PHQ-9 Item {}", "phq9_q{}", "phq9q{}"),
            *("phq90{}", "PHQ0{}", "bl_phq9_{}", "phq9_{}_v2", "phq{}_t1", "PHQ9.{}", "phq9{}"),
        )
    },
}


def found(names):
    return [[names[i] for i in item] for item in find_items(names, [""] * len(names))]


@pytest.mark.parametrize("style", HEADERS)
def test_the_items_are_found_among_other_columns(style):
    assert found([*NEIGHBOURS, *HEADERS[style], "age"]) == [[name] for name in HEADERS[style]]


@pytest.mark.parametrize("style", sorted(HEADERS.keys() - {"topics"}))
def test_column_order_does_not_matter(style):
    assert found([*HEADERS[style][::-1], *NEIGHBOURS]) == [[name] for name in HEADERS[style]]


@pytest.mark.parametrize("style", HEADERS)
def test_a_neighbour_never_stands_in_for_a_lost_item(style):
    assert found([*NEIGHBOURS, *HEADERS[style][:2], *HEADERS[style][3:]])[2] == []


@pytest.mark.parametrize("others", [["phq9"], ["phq9_10"], [f"phq15_{i}" for i in range(1, 16)]])
def test_a_total_the_difficulty_and_the_phq15_are_not_items(others):
    assert found([*others, *HEADERS["phq9_{}"]]) == [[name] for name in HEADERS["phq9_{}"]]


@pytest.mark.parametrize("numbers", [range(9), range(10), range(1, 16)])
def test_other_numberings_are_not_guessed_at(numbers):
    assert not any(found([f"phq_{number}" for number in numbers]))


def test_a_total_named_phq9_does_not_complete_a_phq8():
    assert found([*(f"phq8_{item}" for item in range(1, 9)), "phq9"])[8] == []


@pytest.mark.parametrize("visits", [("phq9_{}_pre", "phq9_{}_post"), ("t1_phq{}", "t2_phq{}")])
def test_two_visits_are_both_reported(visits):
    names = [visit.format(item) for visit in visits for item in NINE]
    assert [len(item) for item in found(names)] == [2] * 9


def test_the_wording_outranks_a_forms_own_numbering():
    assert find_items(HEADERS["phq{}"], QUESTIONS[::-1]) == [[8 - item] for item in range(9)]


@pytest.mark.parametrize("spelling", ["Male", "male.", "\uff2d\uff41\uff4c\uff45", "M", "male\0"])
def test_a_trait_is_known_however_it_was_typed(spelling):
    assert trait_level(TRAITS[1], "sex", spelling, None) == "male"
