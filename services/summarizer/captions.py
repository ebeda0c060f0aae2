"""WebVTT and SubRip captions, as a transcript."""

import re

_TIME = r"(?:\d{1,3}:)?\d{1,2}:\d{2}[.,]\d{1,3}"
_TIMING = re.compile(rf"[ \t]*{_TIME} *--> *{_TIME}")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,40})? ([^<>\n]{1,80})>")
_NAMED = re.compile(
    r"[ >-]*(?:\[([A-Z][^\[\]]{1,40})\]:|([A-Z][\w.'-]*(?: [A-Z0-9][\w.'-]*){0,3}):) "
)
_NEW_VOICE = re.compile(r" *(?:>>|&gt;&gt;|- ?(?=[A-Z]))")
_MARKUP = re.compile(r"</?[a-z0-9][^<>\n]{0,80}>|\{\\[^{}\n]{1,40}\}|&nbsp;")
_OPENING_CHARACTERS = 2000
UNNAMED = "?"


def has_cues(text: str) -> bool:
    opening = text[:_OPENING_CHARACTERS]
    return "-->" in opening and any(map(_TIMING.match, opening.splitlines()))


def blank_cues(text: str) -> str:
    """A text of the same length, with a line for each turn: `Name: words`, or the words alone.

    All else becomes spaces, so that offsets hold for the original.
    """
    lines = text.splitlines(keepends=True)
    pieces = [" " * len(line) for line in lines]
    timing: int | None = None
    speaker = previous = ""
    for place, line in enumerate(lines):
        if _TIMING.match(line):
            timing = place
        elif not line.strip("\r\n") or _is_cue_number(lines, place):
            timing = None
        elif timing is not None:
            name, words = _voice(line.rstrip("\r\n"))
            # Rolling captions show each line again in the next cue.
            if words.split() in ([], previous.split()) and name in ("", speaker):
                continue
            if name and name != speaker:
                label = "" if name == UNNAMED else f"{name}:"
                words = label + words[len(label) :]
                pieces[place - 1] = pieces[place - 1][:-1] + "\n"
                speaker = "" if name == UNNAMED else name
            pieces[place], previous = words.ljust(len(line)), _voice(line)[1]
    return "".join(pieces)


def _is_cue_number(lines: list[str], place: int) -> bool:
    """For files that have no empty line between their cues."""
    following = "".join(lines[place + 1 : place + 2])
    return lines[place].strip().isdigit() and _TIMING.match(following) is not None


def _voice(line: str) -> tuple[str, str]:
    """Who begins to speak, if anyone, and the line with nothing but its words."""
    words = _MARKUP.sub(lambda tag: " " * len(tag[0]), line)
    if voice := _VOICE.search(line):
        return voice[1].strip(), words
    if mark := _NAMED.match(words) or _NEW_VOICE.match(words):
        name = next(filter(None, mark.groups()), UNNAMED)
        return name, " " * mark.end() + words[mark.end() :]
    return "", words
