"""What a sentence needs beside it: whom its pronoun means, its list's lead-in, or its turn."""

import re
from collections.abc import Iterator
from functools import cached_property

from services.summarizer.candidates import SHORTEST_SENTENCE, is_lead_in, topic_words, usable
from services.summarizer.document import Document
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.words import terms

MOST_ANTECEDENTS = 2
LONGEST_WHOLE_TURN = 45

_CONNECTIVES: dict[Language, str] = {
    "en": r"but|and|or|so|yet|however|also|still|then|instead|meanwhile|moreover|furthermore|thus"
    r"|therefore|hence|finally|besides|nevertheless|nonetheless|similarly|likewise|additionally"
    r"|consequently|otherwise|(?:in addition|in contrast|as a result|second|third|next|later)(?=,)"
    r"|on the other hand|another|other|specifically|in particular|indeed"
    r"|(?:\w+ ){1,3}(?:later|earlier)(?=,)|the (?:work|move|deal|report|study|plan|decision"
    r"|incident|company|group|agency|team|case|changes?|figures?|(?:wo)?man|couple|suspect)\b"
    r"(?! of| to)|even so|because(?!.*,)|which|sure(?=,)",
    "id": r"namun|tetapi|tapi|akan tetapi|dan|atau|sementara(?: itu)?|sedangkan|lalu|kemudian"
    r"|selanjutnya|bahkan|sebab|pasalnya|sehingga|adapun|sebelumnya|padahal|alhasil|akibatnya|maka"
    r"|lebih lanjut|(?:selain|karena|oleh karena|oleh sebab|untuk|setelah) itu|di sisi lain"
    r"|meski(?:pun)? (?:begitu|demikian)|(?:tak|tidak) hanya itu",
}
_PERSON = r"(?:he|she|they|his|her|their)\b"
_NOT_POINTING = (
    r"(?:week|month|year|morning|afternoon|evening|weekend|spring|summer|autumn|fall|winter|season"
    r"|quarter|days|paper|article|study|work|report|act|bill|section|meeting|who|of us)\b"
)
_EMPTY_IT = r"it(?:['’]s| is| was| has been| would be| will be) (?:\w+ ){1,3}(?:that|to|whether)\b"
_PRONOUNS: dict[Language, str] = {
    "en": rf"""{_PERSON}|(?!{_EMPTY_IT})its?\b|the (?:latter|former (?:is|was)|pair|two|same)\b"""
    rf"|(?:both|neither|each|all|some|many|most|one|none) (?:of (?:them|these|those)|are|were)\b"
    r"|for (?:example|instance)|in other words"
    r"|(?:as a result|therefore|thus|hence|otherwise|instead),"
    rf"|(?:this|that|these|those|such)\b(?! {_NOT_POINTING})",
    "id": r"(?:ia|dia|mereka|beliau|ini|itu|hal (?:ini|itu|tersebut|senada|serupa)|begitu|demikian"
    r"|salah satunya|(?:menurut|kedua|ketiga|pihak|diri|bagi|kata)nya|menurut (?:dia|ia|mereka))\b",
}
# A short phrase that names nobody may come first: "In 2015, he ...".
_RUN_UP = (
    r"(?:(?:[A-Z][a-z]*(?<=[a-z])|A)(?: (?:[a-z\d][\w'-]*|\w+day)){0,6}, "
    r"|(?:When|After|Before|While|If|Although|Though|Because|Since|As|Once|Now|Kini|Saat) )"
)
_FRONTED = re.compile(
    r"(?i:in|on|at|by|for|as|to|with|after|before|when|while|if|although|though|despite|during|since"
    r"|because|once|now|last|earlier|later|today|\w+ly|\w+ing|asked|pada|di|saat|kini|dalam|setelah)\b"
)
_LEANS = {
    language: re.compile(
        rf"(?:(?i:{_CONNECTIVES[language]}),? )?+(?P<run_up>{_RUN_UP})??(?i:{pronouns})"
    )
    for language, pronouns in _PRONOUNS.items()
}
_FOLLOWS = {one: re.compile(rf"(?i:{words})\b(?!-)") for one, words in _CONNECTIVES.items()}
_UNNAMED_SOURCE = re.compile(
    r"""[,"”'’] ?(?:(?:he|she|they) (?:said|says|told|added|wrote|asked|explained|recalled)"""
    r"|(?:kata|ujar|ucap|tutur|ungkap|jelas|tegas|imbuh|tambah|papar|terang|pungkas|sambung|lanjut"
    r"|sebut|tandas|tulis)(?:nya| dia| ia))\b"
)
_POINTS_BACK: dict[Language, re.Pattern[str]] = {
    "en": re.compile(
        r"(?:Among|In|For|With|By|At|On|Under|Despite) (?:its|their)\b"
        rf"|(?:[\w,'’-]+ ){{1,7}}?(?:(?:these|those|this)\b(?! {_NOT_POINTING})"
        rf"|(?:(?<=, )|(?<=\bof )|(?<=\bto )|(?<=\bby )|(?<=\bfor )|(?<=ike )|(?<=\bwith ))that \w)"
    ),
    "id": re.compile(r".{0,90}?\b(?:tersebut|itu)\b"),
}
# "The report says", or "Okafor added", where a reader has not been told which or who.
_TAKEN_AS_KNOWN = re.compile(
    r"The (report|study|survey|poll|plan|proposal|bill|deal|lawsuit|letter|video|statement)"
    r" (?!(?:of|to|by|that|from|on|for|in|with)\b)"
    r"|([A-Z][a-z]+),? (?:also |juga )?(?:said|says|told|added|mengatakan|menambahkan|melanjutkan"
    r"|menjelaskan|menuturkan|mengungkapkan)\b"
)
_HE_OR_SHE = frozenset({"he", "she", "him", "his", "her"})
_PERSON_NOUN = re.compile(
    r"\w*m[ae]n|\w{3,}(?:er|or|ist|ent|ant|ian|ee)|boy|girl|child|teen|judge|chief|suspect|victim"
    r"|king|queen|pope|wife|husband|son|star|coach|nurse|pilot|official|old|person|\w*(?:one|body)"
)
_NOT_PEOPLE = frozenset(
    {"after", "later", "earlier", "however", "under", "never", "other", "recent"}
)
_NO_SOURCE = re.compile(r"""["“][^"“”]*["”]\.?$""")
_ROMAN = re.compile(r"\(?[ivx]+\)")


class Context:
    """Each sentence is looked at only when it is asked about."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.usable = usable(document)
        self._first = int(self.usable.argmax())
        self._antecedents: dict[int, int | None] = {}

    def may_open(self, index: int) -> bool:
        """Whether a summary may begin here: not with "But", nor by pointing at what came before."""
        wording, language = self._document.sentences[index].wording, self._document.language
        return index <= self._first or not (
            _FOLLOWS[language].match(wording)
            or _POINTS_BACK[language].match(wording)
            or wording[0] in "\"“'‘"
        )

    def needed(self, index: int) -> list[int] | None:
        """The sentence, after those that it leans on. None if they cannot be had."""
        chain = [index]
        while (earlier := self._antecedent(chain[0])) is not None:
            is_fit = self.usable[earlier] or earlier == self._lead_ins.get(chain[0])
            if not is_fit or len(chain) > MOST_ANTECEDENTS + self._document.is_law:
                return [index] if index == self._first else None
            chain.insert(0, earlier)
        return chain

    def forms(self, index: int) -> Iterator[list[int]]:
        """The ways to quote a sentence, best first: in its whole turn, or with what it needs."""
        if turn := self._turns.get(self._document.sentences[index].block):
            first = next(filter(self._has_topic.__getitem__, turn), index)
            if index in turn and (opening := self.needed(first)):
                yield sorted({*opening, *turn})
        if needed := self.needed(index):
            yield needed

    def _antecedent(self, index: int) -> int | None:
        if index not in self._antecedents:
            self._antecedents[index] = self._find_antecedent(index)
        return self._antecedents[index]

    def _find_antecedent(self, index: int) -> int | None:
        if index in self._lead_ins:
            return self._lead_ins[index]
        if index <= self._first:
            return None
        if not self._leans_back(index):
            return self._introduction(index)
        earlier = index - 1
        while self._document.is_spoken and earlier > self._first and not self._has_topic[earlier]:
            earlier -= 1
        return earlier

    def _introduction(self, index: int) -> int | None:
        """The sentence that first mentions what this one takes as known."""
        document = self._document
        found = _TAKEN_AS_KNOWN.match(document.sentences[index].wording)
        if not found or document.is_spoken:
            return None
        term = document.vocabulary[(found[1] or found[2]).lower()]
        first = int(document.first_sentence[term])
        is_meant = found[1] or document.is_name[term]
        return first if is_meant and first < index and self.usable[first] else None

    def _leans_back(self, index: int) -> bool:
        wording = self._document.sentences[index].wording
        found = _LEANS[self._document.language].match(wording)
        if found and (not found["run_up"] or _FRONTED.match(found["run_up"])):
            return True
        if _NO_SOURCE.match(wording) or _UNNAMED_SOURCE.search(wording):
            return True
        words = terms(wording)
        return self._names_nobody(index, words) or self._points_to_nothing(index, words)

    def _points_to_nothing(self, index: int, words: list[str]) -> bool:
        """Whether "X tersebut", the said X, has no X before it in the sentence or in the lead."""
        if "tersebut" not in words:
            return False
        at = words.index("tersebut")
        # An adjective or a name may stand between the noun and this word.
        phrase, earlier = words[max(0, at - 2) : at], words[: max(0, at - 2)]
        topics = set(phrase) - LEXICONS["id"].function_words
        return topics.isdisjoint([*earlier, *terms(self._document.sentences[self._first].wording)])

    def _names_nobody(self, index: int, words: list[str]) -> bool:
        """Whether "he" or "she" comes before any name or word for a person."""
        if _HE_OR_SHE.isdisjoint(words):
            return False
        is_name = self._document.is_name[self._document.terms_of(index)]
        for word, named in zip(words, is_name.tolist(), strict=False):
            if word in _HE_OR_SHE:
                return True
            if named or (word not in _NOT_PEOPLE and _PERSON_NOUN.fullmatch(word)):
                break
        return False

    @cached_property
    def _has_topic(self) -> list[bool]:
        return list((topic_words(self._document) > 0).tolist())

    @cached_property
    def _turns(self) -> dict[int, list[int]]:
        document = self._document
        if not document.is_spoken:
            return {}
        turns: dict[int, list[int]] = {}
        polite = document.total(
            document.among(LEXICONS[document.language].courtesies)[document.term]
        )
        for index, sentence in enumerate(document.sentences):
            is_whole = document.finished[index] or self.usable[index]
            is_remark = len(document.terms_of(index)) >= SHORTEST_SENTENCE and not polite[index]
            if is_whole and (self._has_topic[index] or is_remark):
                turns.setdefault(sentence.block, []).append(index)
        words = document.words.tolist()
        return {
            block: turn
            for block, turn in turns.items()
            if sum(words[index] for index in turn) <= LONGEST_WHOLE_TURN
        }

    @cached_property
    def _lead_ins(self) -> dict[int, int]:
        """For each item that only completes a sentence, the one that opens its list."""
        sentences, found = self._document.sentences, {}
        lists: list[tuple[str, int]] = []  # The open ones: their kind of marker and their lead-in.
        for index, sentence in enumerate(sentences):
            if not sentence.marker:
                lists = []
            elif index and sentence.block != sentences[index - 1].block:
                kind = _kind(sentence.marker)
                if is_lead_in(sentences[index - 1].wording):
                    lists.append((kind, index - 1))
                while lists and lists[-1][0] != kind:
                    lists.pop()
                if lists and sentence.wording[0].islower():
                    found[index] = lists[-1][1]
        return found


def _kind(marker: str) -> str:
    name = marker.strip('`"“ ')
    sign = name.lstrip("(")[0]
    if _ROMAN.match(name.lower()):
        return "I" if sign.isupper() else "i"
    return "1" if sign.isdigit() else "A" if sign.isupper() else "a" if sign.islower() else sign
