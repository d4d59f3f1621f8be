"""Text that was written for a terminal."""

import codecs
import re

MAX_LINE = 4000
_CUT = "\x1b[0m …"  # The code that ended its colour may be in the part that is left out.
# Colours and cursor movements, titles and links, and choices of character set.
_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-~])")
_STAMP = re.compile(r"\d[-\dT:.Z+]{0,34}(?: |$)")  # Also one that is still arriving.


def plain(printed: str) -> str:
    """Without colours. A progress bar redraws its line, so this shows how each was left."""
    return "\n".join(map(_last_drawn, _CODES.sub("", printed).split("\n")))


def _last_drawn(line: str) -> str:
    return line.rstrip("\r").rpartition("\r")[2]


class Lines:
    """Cuts a stream into lines as they were left, with their colours. It holds one short line at most."""

    def __init__(self, *, stamped: bool = False) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._stamped = stamped
        self._held = ""

    def feed(self, chunk: bytes) -> list[tuple[str, str]]:
        """The stamp and text of each line that this chunk ends."""
        *ended, rest = (self._held + self._decode(chunk)).split("\n")
        head, text = self._parts(rest)
        self._held = head + text[: MAX_LINE + 1] + ("\r" if rest.endswith("\r") else "")
        return [self._shown(line) for line in ended]

    @property
    def unfinished(self) -> tuple[str, str]:
        return self._shown(self._held)

    def _parts(self, line: str) -> tuple[str, str]:
        start = stamp.end() if self._stamped and (stamp := _STAMP.match(line)) else 0
        return line[:start], _last_drawn(line[start:])

    def _shown(self, line: str) -> tuple[str, str]:
        head, text = self._parts(line)
        return head.rstrip(), text if len(text) <= MAX_LINE else text[:MAX_LINE] + _CUT
