import re
from dataclasses import dataclass, field
from unicodedata import combining, normalize

from jobs.describe.description import Description

_LONGEST_NAME = 40  # Leaves room for any kind's suffixes.


@dataclass(frozen=True)
class Imported:
    description: Description
    not_carried_over: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # What was assumed or changed.


def kubernetes_name(title: str, notes: list[str]) -> str:
    unaccented = "".join(each for each in normalize("NFKD", title) if not combining(each))
    name = re.sub(r"[^a-z0-9]+", "-", unaccented.lower()).strip("-")
    name = (f"job-{name}" if name[:1].isdigit() else name)[:_LONGEST_NAME].rstrip("-")
    if name != title:
        notes.append(
            f"“{title[:128]}” is not a name that Kubernetes allows, so it is {name or 'given another'}."
        )
    return name
