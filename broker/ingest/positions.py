"""The lines on which the parts of a JSON value start, which the parser does not tell."""

import json
import re
from collections.abc import Iterator

from broker.ingest.envelopes import Route

_PUNCTUATION = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(parse_int=str, strict=False)


class Positions:
    """For a value that is known to be valid, and starts at `start` in the text."""

    def __init__(self, text: str, start: int) -> None:
        self._text, self._start = text, start
        self._parts: dict[int, dict[str | int, int]] = {}
        self._counted, self._lines = start, 0

    def lines_before(self, route: Route) -> int:
        """Counted from the value's start. Ask in the order of the text."""
        offset = self._start
        for step in route:
            if offset not in self._parts:
                self._parts[offset] = dict(self._parts_of(offset))
            offset = self._parts[offset][step]
        self._lines += self._text.count("\n", self._counted, offset)
        self._counted = max(self._counted, offset)
        return self._lines

    def _parts_of(self, start: int) -> Iterator[tuple[str | int, int]]:
        offset, index = self._next(start + 1), 0
        while self._text[offset] not in "]}":
            key: str | int = index
            if self._text[start] == "{":
                key, offset = _DECODER.raw_decode(self._text, offset)
                offset = self._next(offset)
            yield key, offset
            offset, index = self._next(_DECODER.raw_decode(self._text, offset)[1]), index + 1

    def _next(self, offset: int) -> int:
        gap = _PUNCTUATION.match(self._text, offset)
        return gap.end() if gap else offset
