"""Warning Events. They are best effort, so they explain a job and never decide its state."""

from dataclasses import dataclass
from datetime import datetime

from jobs.formats.objects import Json, integer, text, timestamp
from jobs.kinds.facts import ApiKind, Facts, identity, sentence

EVENT = ApiKind("", "Event", ("v1",))


@dataclass(frozen=True, kw_only=True)
class EventFacts(Facts):
    subject_uid: str
    subject_name: str
    reason: str
    message: str
    count: int
    first_at: datetime
    last_at: datetime


def read_event(event: Json) -> EventFacts:
    common = identity(event)
    first = timestamp(event, "firstTimestamp") or timestamp(event, "eventTime") or common["created_at"]
    return EventFacts(
        **common,
        subject_uid=text(event, "involvedObject", "uid")[:100],
        subject_name=text(event, "involvedObject", "name")[:253],
        reason=text(event, "reason")[:128],
        message=sentence(text(event, "message")),
        count=integer(event, "series", "count") or integer(event, "count") or 1,
        first_at=first,
        last_at=timestamp(event, "series", "lastObservedTime") or timestamp(event, "lastTimestamp") or first,
    )
