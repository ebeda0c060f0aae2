"""Tell from names and wording which columns, or FHIR items, are the nine questions."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from services.depression_phq9.instrument import ITEM_LOINC, ITEMS, SELF_HARM
from services.depression_phq9.words import without_accents

# Separate signs of each question. Rewordings keep two or more; the questions of other scales,
# such as the GAD-7's "so restless that it is hard to sit still", share one at most.
_CUES = tuple(
    tuple(re.compile(cue) for cue in cues)
    for cues in (
        ("interest|anhedoni", "pleasure|enjoy", "(little|loss of|lack of|lost|low) interest"),
        (r"\bdown\b|\bsad\b|\bmood\b", "depressed|depress$", "hopeless"),
        ("sleep|insomnia", "fall(ing)? .*asleep|stay(ing)? asleep", "too much|trouble sleeping"),
        ("tired|fatigue", "energy", "(feel|felt)(ing)? tired|(little|low|no|lack of) energy"),
        ("appetite", "over ?eat|eat(ing)? too", "(poor|loss of|low) appetite"),
        (
            r"\bbad\b|guilt|worth|esteem",
            "failure",
            "about (your|my|them|one) ?sel",
            "let (your|my|them).* down",
        ),
        (
            "concentrat|focus",
            r"newspaper|television|\btv\b",
            "(trouble|difficult\\w*|problems?|hard) (\\w+ )?(concentrat|focus)",
        ),
        (r"\bmov(e|ing|ement)|motor", "slow", "fi?d?gety", "restless", "speak"),
        (
            r"\bdead\b|death|suicid|\bdie\b",
            "hurt|harm",
            "better off|(thoughts?|thinking) (of|that|about) .*(dead|suicid|hurt|harm)",
        ),
    )
)
# The same two signs in the Spanish, Indonesian, Portuguese, French, German and Chinese forms.
_FOREIGN_CUES = tuple(
    tuple(re.compile(cue) for cue in cues)
    for cues in (
        (
            r"\binteres(se)?\b|\binteret\b|minat|tertarik|[兴興]趣|提不起[劲勁]",
            "placer|prazer|plaisir|freude|gairah|senang|[乐樂]趣|做(任何)?事",
        ),
        (
            "deprimid|deprime|schwermut|murung|sedih|低落",
            "esperanza|perspectiva|desanim|desesper|hoffnungslos|putus asa|[绝絕]望",
        ),
        (
            "dormir|dormid|\\bsono\\b|schlafen|tidur|入睡",
            "demasiado|mais do que|demais|trop|vermehrt|terlalu banyak|睡眠?[过過太]多",
        ),
        ("cansad|fatigue e|mudigkeit|lelah|疲[倦劳勞]", "energi[ae]|tenaga|[活精]力"),
        (
            "apetit[oe]|appetit\\b|nafsu makan|食[欲慾]|胃口",
            "exceso|demasiado|demais|manger trop|zu essen|banyak makan|吃得?[太过過]多",
        ),
        (
            "fracas|\\bnul\\b|perdant|versager|gagal|失[败敗]",
            "famili[ae]|famille|keluarga|家人",
        ),
        (
            "concentr[ae]r|concentracao|konzentr|konsentrasi|[专專]注|集中",
            "televis[aie]|periodico|fernsehen|电视|電視",
        ),
        (
            "lent[oai]|lentement|verlangsamt|lambat|[缓緩]慢",
            "inquiet|agita|\\bagite|zappelig|gelisah|resah|坐立不安",
        ),
        (
            r"muert|\bmort[oa]?\b|mourir|\btot\b|\bmati\b|死",
            "lastim|dano|ferir|faire du mal|leid zufugen|melukai|menyakiti|[伤傷]害",
        ),
    )
)
_NUMBER = re.compile(r"(?<=phq9)\d\d?(?!\d)|(?<!\d)\d\d?(?!\d)")
_NHANES = re.compile(r"dpq0([1-9])0")
_ITEM_9 = re.compile(r"(^|phq ?9? ?)(item|question|q) ?0?9\b|phq ?9 0?9\b|dpq090")
_SELF_HARM_WORD = re.compile(r"suicid|\bdead\b|self ?harm|better off|hurting|\bsi\b")
_LOINC = re.compile(r"(?<!\d)\d{5}-\d(?!\d)")
_SCALE = r"phq ?[89]?|patient health questionnaire [89]( item)?"
_SUM = r"(tot(al)?|sum(me)?|score|skor|puntaje|puntuacion) ?(score|total|sum)?"
_TOTAL = re.compile(rf"({_SCALE}) ?{_SUM}|{_SUM} ?(of )?({_SCALE})( score)?|44261 6")
_ANY_TOTAL = re.compile(rf"{_SUM}|{_SCALE}|[总總]分")
_LONGEST_HEADER = 1000
_NUMBER_WITHIN = 30

Candidates = list[list[int]]
"""For each of the nine questions, the positions that fit it equally well."""


class _Member(NamedTuple):
    number: int
    ending: str
    position: int


def find_items(names: Sequence[str], wordings: Sequence[str]) -> Candidates:
    """Standard names (LOINC, NHANES, `phq9_1`) count first, and the wording otherwise."""
    coded = _by_code(names)
    numbered = _by_number([_plain(name) for name in names])
    worded = _by_wording([_plain(f"{n} {w}") for n, w in zip(names, wordings, strict=True)])
    if all(worded) and sorted(numbered) == sorted(worded):
        numbered = worded  # Some forms number the questions in an order of their own.
    return [a or b or c for a, b, c in zip(coded, numbered, worded, strict=True)]


def is_total(name: str) -> bool:
    return _TOTAL.fullmatch(_plain(name)) is not None


def may_be_total(name: str) -> bool:
    """A bare "total", which could also be another scale's."""
    return _ANY_TOTAL.fullmatch(_plain(name)) is not None


def names_item_9(name: str) -> bool:
    """For a file of totals, where item 9 stands without the others."""
    return _ITEM_9.search(_plain(name)) is not None or bool(find_items([name], [""])[SELF_HARM])


def may_be_item_9(name: str) -> bool:
    text = _plain(name)
    is_worded = all(cue.search(text) for cue in _FOREIGN_CUES[SELF_HARM])
    return is_worded or bool(_ITEM_9.search(text) or _SELF_HARM_WORD.search(text))


def numbered_runs(names: Sequence[str]) -> list[str]:
    """Describe runs such as D1 to D9, as a hint to someone who must name the columns."""
    runs: dict[str, dict[int, str]] = defaultdict(dict)
    for name in names:
        if match := re.fullmatch(r"(.{0,40}?)(\d{1,2})", name.strip()):
            runs[match[1]][int(match[2])] = name.strip()
    nine = list(range(1, ITEMS + 1))
    return [f"{run[1]} to {run[ITEMS]}" for run in runs.values() if sorted(run) == nine]


def loinc_codes(text: str) -> list[str]:
    return _LOINC.findall(text)


def _plain(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[-_LONGEST_HEADER:])
    return re.sub(r"[\W_]+", " ", without_accents(spaced)).strip()


def _by_code(names: Sequence[str]) -> Candidates:
    found: Candidates = [[] for _ in range(ITEMS)]
    for position, name in enumerate(names):
        if nhanes := _NHANES.fullmatch(name.strip().lower()):
            found[int(nhanes[1]) - 1].append(position)
        for code in set(loinc_codes(name)).intersection(ITEM_LOINC):
            found[ITEM_LOINC.index(code)].append(position)
    return found


def _by_number(names: Sequence[str]) -> Candidates:
    """Names count in families: `phq9` is item 9 beside `phq8`, and a total beside `phq9_8`."""
    families: dict[str, list[_Member]] = defaultdict(list)
    for position, name in enumerate(names):
        if (start := name.find("phq")) >= 0:
            for at in range(start, min(len(name), start + _NUMBER_WITHIN)):
                if match := _NUMBER.match(name, at):
                    families[name[:at]].append(
                        _Member(int(match[0]), name[match.end() :], position)
                    )
    found: Candidates = [[] for _ in range(ITEMS)]
    for members in families.values():
        # Where most end alike, the others are totals and the like. Or each ends in its wording.
        endings = Counter(ending for _, ending in {member[:2] for member in members})
        alike = [member for member in members if endings[member.ending] > ITEMS // 2]
        members = alike or [member for member in members if not is_total(names[member.position])]
        # The tenth is the difficulty question. Longer families are other scales (PHQ-15), and
        # one that starts at 0 is shifted by one.
        numbers = {member.number for member in members} - {ITEMS + 1}
        if numbers <= set(range(1, ITEMS + 1)) and len(numbers) > ITEMS // 2:
            for number, _, position in members:
                if number <= ITEMS:
                    found[number - 1].append(position)
    return found


def _by_wording(texts: Sequence[str]) -> Candidates:
    sure: Candidates = [[] for _ in range(ITEMS)]
    hinted: Candidates = [[] for _ in range(ITEMS)]
    for position, text in enumerate(texts):
        signs = [
            max(sum(bool(cue.search(text)) for cue in cues) for cues in languages)
            for languages in zip(_CUES, _FOREIGN_CUES, strict=True)
        ]
        most = max(signs)
        if most and signs.count(most) == 1:
            (sure if most > 1 or "phq" in text else hinted)[signs.index(most)].append(position)
    # One word, as in "sleep", is enough only where it completes the set of nine, and the nine
    # stand together: "Sleep quality" elsewhere in a file must not fill in for a lost column.
    for start in range(len(texts) - ITEMS + 1):
        block = range(start, start + ITEMS)
        together = [s or [p for p in h if p in block] for s, h in zip(sure, hinted, strict=True)]
        if together == [[position] for position in block]:
            return together
    return sure
