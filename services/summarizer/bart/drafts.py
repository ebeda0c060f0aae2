"""Guesses at a summary's next tokens, taken from the source that it mostly copies."""

from collections import defaultdict


class Drafter:
    def __init__(self, source: list[int]) -> None:
        self._source = source
        self._places: dict[int, list[int]] = defaultdict(list)
        for place, token in enumerate(source):
            self._places[token].append(place)
        # For each place in the source, how many of the summary's last tokens end there.
        self._matches: dict[int, int] = {}
        self._cursor = 0

    def follow(self, token: int) -> None:
        places = self._places.get(token, ())
        self._matches = {place: self._matches.get(place - 1, 0) + 1 for place in places}

    def draft(self) -> list[int]:
        if not self._matches:
            return []
        place = max(self._matches, key=self._promise)
        self._cursor = place
        return self._source[place + 1 : place + 1 + min(2 + 2 * self._matches[place], 7)]

    def _promise(self, place: int) -> tuple[int, int]:
        """The longest match is best, then the first one after the last place copied from."""
        return self._matches[place], -((place - self._cursor) % len(self._source))
