from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    WARNING = "warning"  # Runyard works, with less.
    PROBLEM = "PROBLEM"


@dataclass(frozen=True)
class Finding:
    level: Level
    message: str
