"""An event as a title and a few lines of plain text."""

import re
from datetime import UTC

from django.conf import settings

from jobs.notifications.events import Event
from jobs.notifications.models import Occasion

_WORDS = {
    Occasion.FAILED: ("failed", "failure"),
    Occasion.FINISHED: ("finished", "success"),
    Occasion.PREEMPTED: ("was preempted", "warning"),
    Occasion.CANNOT_START: ("cannot start", "warning"),
    Occasion.MISSED: ("missed a run", "warning"),
}
# Chat services find mentions and markup even in plain text, and share no way to escape them.
_LOOKALIKES = str.maketrans("@<>[]*~|\\`#", "＠‹›［］＊～｜＼'＃")  # noqa: RUF001
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_LONGEST = 600


def inert(words: str) -> str:
    """One line, in which no service finds a mention, markup or a link with a scheme."""
    line = " ".join("".join(char if char.isprintable() else " " for char in words[:_LONGEST]).split())
    return _EMPHASIS.sub("＿", line.translate(_LOOKALIKES)).replace("://", "：//")  # noqa: RUF001


def tone(event: Event) -> str:
    return _WORDS[event.occasions[0]][1]


def title(event: Event) -> str:
    return f"{inert(str(event.subject))} {_WORDS[event.occasions[0]][0]}"


def body(event: Event) -> str:
    subject = event.subject
    owner = f" of {subject.owner}" if subject.owner else ""
    facts = f"{subject.kind}{owner} on {subject.cluster.name}, {event.at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    lines = [inert(event.cause), inert(facts), settings.PUBLIC_URL + subject.get_absolute_url()]
    return "\n".join(filter(None, lines))
