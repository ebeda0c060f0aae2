"""The answers' words in seven languages. A spelling that is not listed is never guessed at."""

import re
import unicodedata
from collections.abc import Sequence

# Over a text's letters alone, without accents. A line for each of English, Spanish, Indonesian,
# Portuguese, French, German, and Chinese in both scripts.
_ANSWERS = (
    (
        "notatall|never",
        "ningundia|nunca|(para)?nada|(no)?enabsoluto",
        "tidak(pernah)?samasekali|tidakpernah|samasekalitidak(pernah)?",
        "nenhum(dia|avez)|demodo(algum|nenhum)",
        "jamais|pasdutout",
        "u(e)?berhauptnicht|garnicht|nie",
        "(完全|根本)(不[会會]?|[没沒]有?)|[没沒]有|[从從]不",
    ),
    (
        "(on)?several(days?)?",
        "(varios|algunos)dias|varios",
        "beberapahari",
        "em(varios|alguns)dias|algunsdias|menosdeumasemana",
        "plusieurs(jours)?",
        "(an)?(einzelnen?|mehreren?)tagen?",
        "[好有]?[几幾]天",
    ),
    (
        "(on)?(more(than)?|over)half((of)?(the)?(days?|time))?",
        "masdelamitad(delosdias|deltiempo)?",
        "lebihdari((separuh|setengah)(waktu(yangdimaksud)?|hari)?|(se|satu)minggu)",
        "(em)?maisd[ae]metade((donumerode|dos)dias|dotempo)?|umasemanaoumais",
        "plusdelamoitie(dutemps|desjours)?|plusdeseptjours",
        "(an)?mehrals(der|die)ha(e)?lfte(dertage)?",
        "(一半以上|超[过過]一半)的?(天[数數]|日子|时间|時間)?",
    ),
    (
        "(nearly|almost)(every(days?)?|daily)",
        "casi(todoslosdias|cadadia|adiario)",
        "hampir(se)?tiaphari",
        "(em)?quase(todososdias|tododia)",
        "presque(touslesjours|chaquejour)",
        "(beinahe?|fast)(jedentag|ta(e)?glich)",
        "([几幾近]乎|差不多)每[天日]",
    ),
)
_ANSWER_SPELLINGS = tuple(re.compile("|".join(languages)) for languages in _ANSWERS)
_DIFFICULTY_SPELLINGS = (
    re.compile(r"not(atall)?difficult(atall)?|notatall"),
    re.compile(r"somewhat(difficult)?"),
    re.compile(r"very(difficult)?"),
    re.compile(r"extremely(difficult)?"),
)
_NO_ANSWER = re.compile(
    r"\W*(refus|declin|prefer(red)? not|(i )?do(n.?| no)t know|dk\b|no (answer|response)"
    r"|not (answered|applicable|asked)|unanswered|missing|skip|unknown|#null"
    r"|no (se|sabe|responde|contesta)\b|prefiero no|sin respuesta|tidak (tahu|menjawab|dijawab)"
    r"|nao (sei|sabe|respondeu)\b|prefiro nao|(je )?ne sai[st] pas|sans reponse|keine angabe"
    r"|weiss (ich )?nicht|不知道|拒[绝絕]回答)"
)
_BETWEEN_PARTS = re.compile(r"[/|()\[\]\n]")
_UNIT = re.compile(r"(days?|dias?|hari|jours?|tagen?|points?|天|分)?")  # As in "(1-7 days)".
_LONGEST = 200


def without_accents(text: str) -> str:
    """In lower case, too."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return "".join(c for c in decomposed if not unicodedata.combining(c))


def answer_from_words(text: str) -> int | None:
    """Read "Several days", also beside a number as in "2 - several days": the words decide."""
    return _position(text, _ANSWER_SPELLINGS)


def difficulty_from_words(text: str) -> int | None:
    return _position(text, _DIFFICULTY_SPELLINGS)


def is_no_answer(text: str) -> bool:
    """Words such as "Refused" or "Prefer not to say"."""
    return _NO_ANSWER.match(without_accents(text[:_LONGEST])) is not None


def _position(text: str, spellings: Sequence[re.Pattern[str]]) -> int | None:
    """The parts of a bilingual answer, "Several days / Varios días", must all agree."""
    if len(text) > _LONGEST:
        return None
    spelt_out = re.sub(r"> ?(?=half)", "over", without_accents(text))
    parts = ("".join(filter(str.isalpha, part)) for part in _BETWEEN_PARTS.split(spelt_out))
    found = {
        next((at for at, spelling in enumerate(spellings) if spelling.fullmatch(part)), None)
        for part in parts
        if not _UNIT.fullmatch(part)
    }
    return found.pop() if len(found) == 1 else None
