"""Text that was written for a terminal."""

import re

_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


def plain(printed: str) -> str:
    """Without colours. A progress bar redraws its line, so this shows how each was left."""
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in _CODES.sub("", printed).split("\n"))
