"""The newest lines of one log. A reader that falls behind skips ahead, so nothing piles up."""

import threading
from collections import deque
from dataclasses import dataclass
from itertools import islice
from typing import Literal

MAX_LINES = 1000
MAX_CHARACTERS = 256_000

# Its time, its text and its kind. An open line is replaced by the next; a note is Runyard's own.
Line = tuple[float, str, Literal["", "open", "note"]]


@dataclass(frozen=True)
class Place:
    """How far someone has read."""

    count: int = 0
    unfinished: Line | None = None


class Backlog:
    def __init__(self) -> None:
        self.end = Place()
        self._lines: deque[Line] = deque()
        self._characters = 0
        self._lock = threading.Lock()

    def add(self, lines: list[Line], unfinished: Line | None = None) -> None:
        with self._lock:
            self._lines.extend(lines)
            self._characters += sum(len(text) for _, text, _ in lines)
            while len(self._lines) > MAX_LINES or self._characters > MAX_CHARACTERS:
                self._characters -= len(self._lines.popleft()[1])
            self.end = Place(self.end.count + len(lines), unfinished)

    def after(self, place: Place, sharers: int = 1) -> tuple[list[Line], Place]:
        """What is new, within an equal share of one backlog's size."""
        with self._lock:
            end = self.end
            newest = list(islice(reversed(self._lines), min(end.count - place.count, MAX_LINES // sharers)))
        lines, room = list[Line](), MAX_CHARACTERS // sharers
        for line in newest:
            if (room := room - len(line[1])) < 0:
                break
            lines.append(line)
        if lines and place.count and (skipped := end.count - place.count - len(lines)):
            lines.append((lines[-1][0], f"Lines skipped: {skipped:,}. The download has them.", "note"))
        return lines[::-1] + ([end.unfinished] if end.unfinished else []), end
