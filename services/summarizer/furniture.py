"""What surrounds a piece without being part of it: teasers, notices, captions and references."""

import re

from services.summarizer.layout import SENTENCE_END

LONGEST_PHOTO_CAPTION = 700

_READ_ALSO = (
    r"(?:(?:baca|simak|lihat|tonton|saksikan) (?:juga|pula)|baca|baca selengkapnya|artikel terkait"
    r"|berita terkait|pilihan editor|read(?: more| also| next)?|also read|see also|watch"
    r"|related(?: articles?| stor(?:y|ies)| coverage)?|recommended)"
)
_ADVERTISEMENT = (
    r"SCROLL TO (?:CONTINUE WITH|RESUME) CONTENT|ADVERTISEMENT|\[Gambas:[^\]\n]{0,40}\]"
    r"|(?:Story|Article) continues below(?: (?:this )?advertisement)?"
)
_CAPTION = (
    r"(?:Table|TABLE|Figure|FIGURE|Fig\.|Tabel|Gambar) ?[A-Z]?\d{1,2}(?:\.\d{1,2})?[:.|](?!\d)"
)
_LINE = re.compile(
    rf"\s{{0,20}}(?:(?i:[(\[*]{{0,2}}{_READ_ALSO}(?: video)? ?(?::(?!.*\.$)|$)"
    r"|(?:advertisement|iklan|sponsored|share this(?: \w+)?|bagikan|halaman selanjutnya)\W*$"
    r"|(?:foto|photo|image(?: credit| source| caption)?|editor|penulis|pewarta|penyunting|reporter"
    r"|tags?|doi) ?:(?!.*[.?!]$)|(?:keywords|index terms|kata kunci) ?[:—])"
    r"|(?:Simak|Lihat|Tonton|Saksikan) (?:[Jj]uga )?(?:[Vv]ideo|Live|[\"'“])"
    r"|(?:In )?Proceedings of (?:the )?[A-Z\d].*(?:pages|pp\.|\d{4})|arXiv:\d"
    r"|(?:©|Copyright (?:©|\(c\)|\d{4})))"
)
_CAPTION_LINE = re.compile(rf"\s{{0,20}}{_CAPTION}")
# A news agency's caption, which may retell the story's lead.
_PHOTO_LINE = re.compile(
    r"\s{0,20}(?:FILE ?[-–—]+ )?(?:In this .{0,40}?\bphoto,"
    r"|(?:In t|T)his .{0,40}?\b(?:photo|image) (?:dated|taken|provided|released)\b)"
)
_PHOTO_CREDIT = re.compile(
    r"\([^()]{0,90}(?:AP Photo|via AP|Getty Images|REUTERS/|ANTARA FOTO)[^()]{0,60}\)$"
)
_INLINE = re.compile(
    rf"{_ADVERTISEMENT}|\((?:Baca|BACA)(?: [Jj]uga| JUGA)? ?:[^()\n]{{0,200}}\)"
    r"|(?:Baca\s[Jj]uga|BACA\sJUGA|Simak\s[Jj]uga\s[Vv]ideo)\s?:[^\n.]{0,200}"
)
_INLINE_SIGNS = ("SCROLL", "ADVERT", "[Gambas", "continues below", "Baca", "BACA", "Simak")
_NUMBER = r"[#\s]{0,20}(?:[\dIVX]{1,4}\.?\s{1,4})?"
_BACK_MATTER = re.compile(
    rf"{_NUMBER}(?i:references|bibliography|works cited|literature cited|acknowledge?ments?"
    r"|daftar pustaka|referensi|ucapan terima kasih)[.:]?$"
)
_NEW_PART = re.compile(rf"{_NUMBER}(?i:(?:chapter|part|bab) [\dIVX]+\b|introduction$|pendahuluan$)")

# Each sentence pattern is tried only if the sentence has its key word, which keeps this fast.
_NOTICES = {
    "subscribe": r"^subscribe\b|subscribe (?:now|today|here|to our|to (?:keep|continue|read))",
    "subscriber": r"already a subscriber",
    "newsletter": r"(?:sign up|our|get the).{0,60}newsletter",
    "reading": r"to (?:keep|continue) reading|^continue reading",
    "cookies": r"\b(?:we|this (?:web)?site) uses? cookies|accept (?:all )?cookies",
    "JavaScript": r"enable javascript|javascript (?:is|must be) (?:disabled|required|enabled)",
    "browser": r"your browser (?:does not|doesn't|is|to)",
    "skip": r"^wait \w+ seconds? to skip|^skip to\b",
    "click": r"click here",
    "follow": r"^follow .{1,40} on (?:twitter|x|facebook|instagram)\b",
    "reserved": r"all rights reserved",
    "redistributed": r"may not be published",
    "contributed": r"contributed (?:to this (?:report|story|article)|reporting)",
    "friend": r"^e-?mail to a friend",
    "scroll": r"^scroll down for",
    "editor": r"^editor['’]s note ?:",
    "transcriber": r"transcriber['’]s note",
    "etext": r"etext was produced",
    "copyright": r"copyright on this publication|^copyright (?:©|\d{4})",
    "forward": r"forward[- ]looking (?:statements?|information)",
    "materially": r"(?:results|outcomes).{0,60}differ materially",
    "reconciliation": r"reconciliation.{0,120}(?:gaap|release|website)",
    "reconciliations": r"reconciliations.{0,120}(?:gaap|release|website)",
    "recorded": r"(?:call|conference|meeting|webcast) is being recorded",
    "halaman": r"\bdi halaman (?:selanjutnya|berikut)",
    "simak": r"^(?:\w+, )?(?:mari |yuk,? )?simak\b",
    "klik": r"klik (?:di sini|tautan)",
    "WhatsApp": r"^(?:ikuti|dapatkan|gabung).{0,100}whatsapp",
    "berlangganan": r"^(?:silakan |ayo )?berlangganan\b|sudah berlangganan\?",
}
_NOTICE_OF = {
    spelling: re.compile(pattern, re.IGNORECASE)
    for word, pattern in _NOTICES.items()
    for spelling in (word, word.lower(), word.title(), word.upper())
}
_KEY_WORDS = frozenset(_NOTICE_OF)


def blank_furniture(text: str) -> str:
    """A text of the same length, with paragraph breaks where lines of furniture were."""
    lines = text.splitlines(keepends=True)
    reached, in_back_matter, in_caption, previous = 0, False, False, ""
    for place, whole in enumerate(lines):
        line, reached = whole.rstrip().replace("\xa0", " "), reached + len(whole)
        if len(line) < 60:
            # In a table of contents, "References" comes early.
            begins = 3 * reached > len(text) and _BACK_MATTER.match(line)
            in_back_matter = bool(begins or (in_back_matter and not _NEW_PART.match(line)))
        runs_on = previous[-1:].islower()  # As in: "... is shown in" / "Table 2. We then".
        in_caption = bool(line) and (in_caption or (not runs_on and is_caption(line)))
        is_short = len(line) < 400  # A longer one is a whole text that has lost its line breaks.
        is_furniture = is_short and (in_caption or is_furniture_line(line))
        if in_back_matter or is_furniture or _is_photo_caption(line):
            lines[place] = " " * (len(whole) - 1) + "\n"
        in_caption = in_caption and not SENTENCE_END.search(line[-8:])
        previous = line
    text = "".join(lines)
    if any(sign in text for sign in _INLINE_SIGNS):
        return _INLINE.sub(lambda found: "\n" * len(found[0]), text)
    return text


def is_furniture_line(line: str) -> bool:
    return _LINE.match(line) is not None


def is_caption(line: str) -> bool:
    return _CAPTION_LINE.match(line) is not None


def _is_photo_caption(line: str) -> bool:
    if len(line) > LONGEST_PHOTO_CAPTION:
        return False
    is_credited = line.endswith(")") and _PHOTO_CREDIT.search(line[-160:])
    return bool(is_credited or _PHOTO_LINE.match(line))


def is_notice(sentence: str, tokens: list[str]) -> bool:
    """Whether the publisher speaks here, about subscribing, cookies, credits or liability."""
    is_link = "»" in sentence[-3:] and "«" not in sentence
    if is_link or (sentence[0] == "[" and sentence.find("]") == len(sentence) - 1):
        return True
    return any(_NOTICE_OF[word].search(sentence) for word in _KEY_WORDS.intersection(tokens))
