"""Indirect signs of intent, such as farewells and preparations. They never pass as `no_signs`."""

import re

_WARNING_SIGNS = re.compile(
    "|".join(
        [
            r"\b(?:no|not (?:see|have|find|think of) (?:a|any|one|the)) (?:reason|point) (?:to|in) "
            r"(?:keep going|go(?:ing)? on|carry(?:ing)? on|living|stay(?:ing)? alive|being alive)"
            r"(?! (?:to|with|the|a|about|in|holiday|vacation)\b)",
            r"\bi can not (?:go on|keep going|keep living)"
            r"(?:$| (?:any ?more|any longer|like this|living|i)\b)",
            r"\b(?:wrote|written|writing|left) (?:\w+ ){0,2}(?:(?:goodbye|suicide) (?:letter|note)"
            r"|(?:letters|notes) (?:to|for) every(?:one|body))",
            r"\bg[ai]v(?:e|en|ing) (?:away (?:all )?my (?:belongings|possessions)"
            r"|(?:all )?my (?:belongings|possessions) away)",
            r"\bi have (?:a|the) (?:plan and (?:the |a )?(?:means|method|date)|method and a date"
            r"|means (?:and )?(?:a|the) plan)",
            r"\b(?:wants? to die|suicidal|(?:kill|harm|hurt)s? (?:her|him|them)sel\w+) "
            r"(?:\w+ ){0,2}(?:so (?:do|am) i|i (?:do|am) too|me too)\b",
            r"\b(?:stockpil|hoard|sav)(?:ed|ing) (?:up )?(?:my |enough )?(?:pills|tablets)",
            r"\b(?:tied|made|bought|have) (?:a|the) noose",
            r"\bmy last (?:day|night) (?:alive|on earth)",
            r"\bgoodbye (?:cruel )?world\b",
            r"\bi (?:will not|am not going to) be (?:alive|a burden (?:\w+ ){0,3}longer)",
            r"\b(?:hope|wish|glad if|not mind if) (?:that )?(?:a (?:bus|car|train|truck) "
            r"(?:would )?hits? me|i (?:get|got) hit by)",
            r"\b(?:hope|pray|wish) (?:that )?i (?:do not|did not|will not|would not) wake up"
            r"(?! \w+ly)",
            r"(?:^|\b(?:i|just|might|will|finally|or|about to) )kms\b",
        ]
    )
)


def has_warning_signs(words: str) -> bool:
    """`words` is plain text."""
    return bool(_WARNING_SIGNS.search(words))
