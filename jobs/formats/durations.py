"""Lengths of time as people type them: `1h30m`, `1800s`, `2 days`."""

import math
import re
from decimal import Decimal

LONGEST_SECONDS = 3650 * 86400
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_WORDS = {
    "w|weeks?": 604800,
    "d|days?": 86400,
    "h|hrs?|hours?": 3600,
    "m|mins?|minutes?": 60,
    "s|secs?|seconds?": 1,
}
_PART = re.compile(r"(\d{1,12}(?:\.\d{0,9})?|\.\d{1,9}) *([a-z]+) *", re.ASCII)


def parse_duration(value: object) -> int:
    """In whole seconds, rounded up. Raises ValueError."""
    spelling = str(value).strip().lower()
    if spelling == "0":
        return 0
    if spelling.replace(".", "", 1).isdecimal():
        raise ValueError(
            f"Give {spelling[:20]} a unit: {spelling[:20]}s, {spelling[:20]}m or {spelling[:20]}h"
        )
    parts = [(Decimal(number), _unit(word)) for number, word in _PART.findall(spelling[:100])]
    if not parts or _PART.sub("", spelling) or not all(unit for _, unit in parts):
        raise ValueError(f"“{spelling[:40]}” is not a duration such as 1h30m, 1800s or 7d")
    seconds = math.ceil(sum(number * unit for number, unit in parts))
    if seconds > LONGEST_SECONDS:
        raise ValueError(f"“{spelling[:40]}” is more than ten years")
    return seconds


def spell_duration(seconds: int, gap: str = "") -> str:
    """`1h30m`, which parses back; with a gap, `1 h 30 m`."""
    parts = []
    for unit, size in _UNITS.items():
        count, seconds = divmod(seconds, size)
        parts += [f"{count}{gap}{unit}"] if count else []
    return gap.join(parts) or f"0{gap}s"


def _unit(word: str) -> int:
    return next((seconds for pattern, seconds in _WORDS.items() if re.fullmatch(pattern, word)), 0)
