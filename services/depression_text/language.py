"""Whether a text is English. A mistake towards "no" is the safe one: a person then reads it."""

import pycld2

# The detector needs a sentence or two. These settle shorter texts.
_COMMON_WORDS = frozenset(
    """
    a about after again all alone always am an and angry another anytime any anymore anxious are
    as at awful back bad be because been best better bored but by bye can congratulations cool
    could cry crying day days depressed depression did do does done down empty even ever every
    everything exhausted feel feeling feels fine for from fuck fucking get give go going good
    goodbye got great had happy has hate have he hello help her here hey hi him his home hope
    hopeless how hurts i if in is it just know life like lol lonely lost love low made make me
    meh miserable miss more morning much my myself need never new nice night no not nothing now
    numb of off oh ok okay on one or our out over pain people please pointless pretty really
    right sad same scared see she shit should sick sleep so some sorry still stressed suicidal
    suicide sure terrible than thank thanks that the their them then there they things think
    this time tired to today too unhappy up useless very want was way we well were what when who
    why will with work worried worthless would wow yeah yes you your
    """.split()  # noqa: SIM905
)
_CLEARLY_ENGLISH = 0.45
_PERHAPS_ENGLISH = 0.25
_LEAST_ENGLISH_PERCENT = 60
# The detector's names for English that is short or full of slang.
_ENGLISH_CODES = ("en", "sco")


def is_english(words: str) -> bool:
    """`words` is plain text, and not empty."""
    parts = words.split()
    # By letters, as Chinese has no spaces and other languages share our shortest words.
    letters = len(words) - len(parts) + 1
    common = sum(len(word) for word in parts if word in _COMMON_WORDS) / letters
    if common >= _CLEARLY_ENGLISH:
        return True
    _, _, found = pycld2.detect(words, isPlainText=True, bestEffort=common < _PERHAPS_ENGLISH)
    if all(code == "un" for _, code, _, _ in found):
        return common >= _PERHAPS_ENGLISH
    english = sum(percent for _, code, percent, _ in found if code in _ENGLISH_CODES)
    return bool(english >= _LEAST_ENGLISH_PERCENT)
