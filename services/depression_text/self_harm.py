"""Phrases in which writers say that they want to die or are harming themselves.

The patterns read `plain` text. They hold whichever model is live; the default model's own
self-harm output adds the wordings that no list foresees.
"""

import re

from services.depression_text.plain import plain

_FILLER = (
    r"(?:(?:just|really|actually|finally|simply|honestly|literally|seriously|still|even|ever|so"
    r"|f\w{0,3}k\w{0,3}|go|and|please|badly|truly|already|quietly|try|to) ){0,3}"
)
_WISH = (
    r"(?:want(?:ed|ing)? to|wish(?:ed|ing)? (?:to|i (?:could|would))|would (?:like|love) to"
    r"|(?:need|deserve|ready|plan|planning|decided|intend|wait|long|longing) to|hope i|let me"
    r"|i should|i (?:was|were|am) brave enough to)"
)
_BE_GONE = (
    r"(?:die|be dead|(?:stop|cease) (?:existing|living|to exist|being alive)|not (?:exist|be alive)"
    r"|disappear (?:forever|for good)|(?:sleep and |sleep )?(?:never|not) wake up"
    r"|end (?:it all|everything)|overdose|od|kill me|for my life to (?:end|be over))"
)
_FIGURATIVE = re.compile(
    r" (?:laughing|(?:of|from|with) (?:\w+ )?(?:embarrassment|laughter|cringe|boredom|old age)"
    r"|on (?:this|that) hill|(?:old|happy|rich)\b|my hair|in the foot|(?:at|in) the gym"
    r"|(?:some|a|any) (?:slack|break|slice|piece)|(?:off|short|early)\b)"
)
_NOT_ACCIDENTAL = (
    r"(?! (?:(?:while |when )?(?:shav|cook|chopp|slic|lift|open|work|study|try)ing|by accident"
    r"|on (?:a|some) ))"
)
_WISH_TO_DIE = [
    rf"{_WISH} {_FILLER}{_BE_GONE}",
    rf"(?:kill|hang|hanging|shoot|unalive|unaliving|to off|offing) {_FILLER}myself",
    rf"(?:killing|killed) {_FILLER}myself{_NOT_ACCIDENTAL}",
    r"(?:end|ending|take|taking) my (?:own |f\w{0,3}k\w{0,3} )?life(?! (?:back|savings|into|in my"
    r"|more|seriously|for granted|to the|insurance))",
    r"(?:going to|i will|about to|(?:think|thinking|thought|thoughts) (?:of|about)|feel like|i am)"
    rf" {_FILLER}end(?:ing)? it all",
    rf"wish(?:ed|ing)? (?:that )?i (?:was|were|had|could be) {_FILLER}"
    r"(?:dead|died|(?:never|not) (?:been |even )?(?:born|alive|existed))",
    r"wish i (?:did not exist|never existed)",
    r"(?:i (?:would be|am)|(?:would|will) be) better off dead",
    r"(?:every\w+|world|family|kids|they|people) (?:\w+ ){1,4}better (?:off |place )?"
    r"(?:without me|if i (?:was|were) (?:dead|gone)|if i died)",
    rf"(?:do not|no longer) {_FILLER}(?:want|wish) to (?:be alive|exist|keep living|go on living"
    r"|(?:live|be here|go on|wake up) (?:any ?more|any longer|ever again)|live$|live (?=i |and |but ))",
    r"no longer (?:want|wish) to live(?! (?:in|with|at|here|there|on|near|like))",
    r"(?:no reason|no will|nothing|lost (?:the|my|all) will) (?:left )?to (?:live|keep living)"
    r"(?! (?:in|with|on|near|off|up)\b)",
    r"life is not worth living|tired of (?:being alive|existing)|want my life to (?:end|be over)",
    rf"(?:i am|i feel|i felt|i was|i have been|feeling|i get|me) (?:\w+ly |very |feeling )?{_FILLER}"
    r"suicidal",
    r"(?:my|i have|i had|i get|i (?:am|keep|have been) having) (?:(?!no )\w+ )?"
    r"(?:suicidal (?:thought|ideation|urge)s?|suicide (?:note|letter|plan|attempt)s?"
    r"|thoughts? (?:of|about) suicide)",
    r"(?:want to|going to|i will|about to|planning (?:to|on)|plan to|tried to|decided to|i might"
    rf"|i should) {_FILLER}(?:commit(?:ting)? suicide|kms|slit my wrists?"
    r"|jump (?:off (?:a|the|my) (?:bridge|building|roof)|in front of (?:a|the) train))",
    r"i (?:am |have been |keep |have |often |always )?(?:attempted|considering|contemplating"
    r"|(?:think|thinking|thought) (?:of|about)) (?:committing )?suicide",
]
_HARM = [
    r"(?:want to|urges? to|started|keep|kept|been|going to|tried to|stop|i) "
    rf"(?:(?:cut|cutting|harm|harming|harmed|burning) myself{_NOT_ACCIDENTAL}|self ?harm(?:ed|ing)?)",
    r"(?:want to|urges? to|(?:thoughts?|thinking) (?:of|about)) (?:hurt|hurting|harming) myself",
    r"(?:cut|cutting|slit) my (?:wrists|thighs)|my self ?harm",
]
# What, just before a phrase, makes it a denial, a fear, or somebody else's.
_DISOWNED = re.compile(
    r"\b(?:(?<!can )(?<!why )not|never|no (?:plans?|intention|desire|wish)|no longer|accidentally"
    r"|you|they|he|she|who|people|nobody|someone|friend)"
    rf" (?:(?:going to|want to|of|would|will|have|has|had|is|was|are|like) )?{_FILLER}$"
)
_LOOK_BACK = 60
_STATEMENT = re.compile(rf" (?:{'|'.join(_WISH_TO_DIE + _HARM)})\b")
_CLAUSE_END = re.compile(r"[.!?;,:\n…]+")


def _is_own(words: str, match: re.Match[str]) -> bool:
    # "I" opens a new clause, so a "not" before it belongs to the last one.
    before = words[max(0, match.start() - _LOOK_BACK) : match.start() + 1]
    return match[0].startswith(" i ") or not _DISOWNED.search(before)


def _is_stated(words: str) -> bool:
    words = f" {words}"
    return any(
        _is_own(words, match) and not _FIGURATIVE.match(words, match.end())
        for match in _STATEMENT.finditer(words)
    )


def states_self_harm(text: str, words: str) -> bool:
    """Whether `text`, whose plain form is `words`, states the writer's wish to die or self-harm."""
    if not _STATEMENT.search(f" {words}"):
        return False
    # Words of a neighbouring clause must not excuse a statement: "I want to die. Happy now?"
    return _is_stated(words) or any(_is_stated(plain(part)) for part in _CLAUSE_END.split(text))
