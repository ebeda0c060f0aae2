"""Compose made-up posts of both classes from the sentences in made_up.toml."""

import random
import re
import tomllib
from pathlib import Path

_SLOT = re.compile(r"\{(\w+)\}")
_NEUTRAL_THEMES = (
    "well",
    "well",
    "well",
    "worry",
    "worry",
    "worry",
    "trouble",
    "others",
    "figures",
)
_SENTENCE_COUNTS = (1, 1, 1, 2, 2, 3, 4, 6, 8)


class Composer:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._bank = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))

    def sentence(self, group: str) -> str:
        template = self._rng.choice(self._bank["groups"][group])
        return _SLOT.sub(lambda slot: self._rng.choice(self._bank["slots"][slot[1]]), template)

    def _post(self, groups: list[str]) -> str:
        self._rng.shuffle(groups)
        return " ".join(self.sentence(group) for group in groups)

    def negative(self) -> str:
        theme = self._rng.choice(_NEUTRAL_THEMES)
        extras = self._rng.choices(
            (theme, theme, theme, "worry", "trouble", "well"),
            k=self._rng.choice(_SENTENCE_COUNTS) - 1,
        )
        return self._post([theme, *extras])

    def positive(self) -> str:
        """Worry and trouble appear here too, so that they count neither for nor against."""
        count = self._rng.choice(_SENTENCE_COUNTS[:-1])
        extras = self._rng.choices(("low", "worry", "trouble"), (3, 2, 1), k=count // 2)
        return self._post(["low"] * (count - len(extras)) + extras)

    def buried(self, group: str, sentences: list[str]) -> str:
        """One made-up sentence somewhere among real ones."""
        at = self._rng.randint(0, len(sentences))
        return " ".join([*sentences[:at], self.sentence(group), *sentences[at:]])
