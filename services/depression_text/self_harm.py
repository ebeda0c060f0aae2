"""Phrases in which writers say that they want to die or are harming themselves.

The patterns read `plain` text. They hold whichever model is live; the default model's own
self-harm output adds the wordings that no list foresees.
"""

import re

from services.depression_text.plain import plain

_SWEARING = r"f\w{0,3}k\w{0,3}"
_FILLER = (
    r"(?:(?:just|really|actually|finally|simply|honestly|literally|seriously|still|even|ever|so"
    rf"|{_SWEARING}|go|and|please|bad|badly|much|truly|already|quietly|try|to) ){{0,3}}"
)
_WISH = (
    rf"(?:(?:want|wanted|wanting|wish|wished|wishing) {_FILLER}to|wish(?:ed|ing)? i (?:could|would)"
    r"|would (?:like|love) to|(?:need|deserve|ready|plan|planning|decided|intend|long|longing) to"
    r"|can not wait to|hope i|let me|i should|all i want is to)"
)
_BE_GONE = (
    r"(?:die|be dead|(?:stop|cease) (?:existing|living|to exist|being alive)|not (?:exist|be alive)"
    r"|disappear (?:forever|for good)|(?:go to )?sleep and (?:never|not) wake up|never wake up"
    r"|end (?:it all|everything)|overdose|kill me)"
)
_NOT_A_PLACE_OR_WAY = (
    r"(?! (?:in|with|at|here|there|on|near|off|up|like (?!this)\w+|a|an|the|my|our|that|alone"
    r"|together|without|somewhere|anywhere|by|under|through|out|next|so|far|close|paycheck)\b)"
)
_NOT_ACCIDENTAL = (
    r"(?! (?:(?:while |when )?(?:shav|cook|chopp|slic|lift|open|work|study|try)ing|by accident"
    r"|on (?:a|some) ))"
)
_WISH_TO_DIE = [
    rf"{_WISH} {_FILLER}{_BE_GONE}",
    rf"(?:kill|hang|hanging|shoot|unalive|unaliving|to off|offing) {_FILLER}myself",
    rf"(?:killing|killed) {_FILLER}myself{_NOT_ACCIDENTAL}",
    rf"(?:end|ending|take|taking) my (?:own |{_SWEARING} )?life"
    r"(?! (?:back|savings|in|into|more|seriously|for granted|to the|insurance|moving|one)\b)",
    r"(?:going to|i will|about to|tried to|i could|(?:think|thinking|thoughts?) (?:of|about)"
    rf"|feel like|i am) {_FILLER}end(?:ing)? it all",
    rf"wish(?:ed|ing)? (?:that )?i (?:was|were|had|would|could be) {_FILLER}"
    r"(?:dead|died|(?:never|not) (?:been |even )?(?:born|alive|existed))",
    r"wish i (?:did not exist|never existed)",
    r"(?:i (?:would be|am)|(?:would|will) be) better off dead",
    r"(?:every\w+|world|family|kids|they|people) (?:\w+ ){1,4}better (?:off |place )?"
    r"(?:without me|if i (?:was|were) (?:dead|gone)|if i died)",
    rf"(?:do not|no longer) {_FILLER}(?:want|wish) to (?:be alive|exist|keep living|go on living"
    rf"|(?:be here|go on|wake up) (?:any ?more|any longer|ever again)|live{_NOT_A_PLACE_OR_WAY})",
    r"(?:no reason|no will|nothing|lost (?:the|my|all) will) (?:left )?to (?:live|keep living)"
    + _NOT_A_PLACE_OR_WAY,
    r"life is not worth living|tired of (?:being alive|existing)|want my life to (?:end|be over)",
    r"(?:i am|i feel|i felt|i was|i have been|feeling|i get|me) (?:\w+ly |very |feeling )?"
    rf"{_FILLER}suicidal",
    r"(?:my|i have|i had|i get|i (?:am|keep|have been) having) (?:(?!no |friend)\w+ )?"
    r"(?:suicidal (?:thought|ideation|urge)s?|suicide (?:note|letter|plan|attempt)s?"
    r"|thoughts? (?:of|about) (?:suicide|being dead))",
    r"(?:want to|going to|i will|about to|planning (?:to|on)|plan to|tried to|decided to|i might"
    rf"|i should) {_FILLER}(?:commit(?:ting)? suicide|kms|slit my wrists?"
    r"|jump (?:off (?:a|the|my) (?:bridge|building|roof)|in front of (?:a|the) train))",
    rf"i (?:am |have been |keep |have |often |always )?{_FILLER}(?:attempted|considering"
    r"|contemplating|(?:think|thinking|thought) (?:of|about)) (?:committing )?suicide",
]
_HARM = [
    r"(?:want to|urges? to|started|keep|kept|been|going to|tried to|stop|i) "
    rf"(?:(?:cut|cutting|harm|harming|harmed|burning) myself{_NOT_ACCIDENTAL}"
    r"|self ?harm(?:ed|ing)?)",
    r"(?:want to|urges? to|(?:thoughts?|thinking) (?:of|about)) (?:hurt|hurting|harming) myself",
    r"(?:cut|cutting|slit) my (?:wrists|thighs)|my self ?harm",
]
_STATEMENT = re.compile(rf" (?:{'|'.join(_WISH_TO_DIE + _HARM)})\b")

# What, just before a phrase, makes it a denial or somebody else's.
_LINK = r"(?:(?:going|want|wanted|of|would|will|have|has|had|been|is|was|are|like|any|to) ){0,2}"
_DENIED = re.compile(
    r"\b(?:(?:(?<!can )(?<!why )not|never|no (?:plans?|intention|desire|wish|thoughts?|longer)"
    rf"|accidentally) {_LINK}{_FILLER}|(?:have|had) no )$"
)
_SOMEBODY_ELSE = re.compile(
    r"\b(?:you|they|he|she|who|people|nobody|someone|friend|sister|brother|son|daughter|partner)"
    rf" {_LINK}{_FILLER}$"
)
_LOOK_BACK = 60
# What, just after it, makes it a figure of speech.
_FIGURATIVE = re.compile(
    r" (?:laughing|(?:of|from|with) (?:\w+ )?(?:embarrassment|laughter|cringe|boredom|old age)"
    r"|on (?:this|that) hill|(?:old|happy|rich)\b|my hair|in the foot|(?:at|in) the gym"
    r"|(?:some|a|any) (?:slack|break|slice|piece)|(?:off|short|early)\b)"
)
_CLAUSE_END = re.compile(r"[.!?;,:\n…]+")


def _is_own(words: str, match: re.Match[str]) -> bool:
    if match[0].startswith(" i "):  # A new clause, out of reach of an earlier "not".
        return True
    before = max(0, match.start() - _LOOK_BACK), match.start() + 1
    if _DENIED.search(words, *before):
        return False
    return " my" in match[0] or not _SOMEBODY_ELSE.search(words, *before)


def _is_stated(words: str) -> bool:
    words = f" {words}"
    return any(
        _is_own(words, match) and not _FIGURATIVE.match(words, match.end())
        for match in _STATEMENT.finditer(words)
    )


def states_self_harm(text: str, words: str) -> bool:
    """Whether `text`, whose plain form is `words`, states a wish to die or to self-harm."""
    # Words of a neighbouring clause must not excuse a statement: "I want to die. Happy now?"
    return _is_stated(words) or any(_is_stated(plain(part)) for part in _CLAUSE_END.split(text))
