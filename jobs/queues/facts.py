"""The words that every queueing system is translated into."""

from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict

from jobs.formats.objects import Json
from jobs.kinds.facts import Facts


@dataclass(frozen=True, kw_only=True)
class EntryFacts(Facts):
    """A job's place in a queue."""

    queue: str
    priority: int
    priority_class: str
    placements: Json  # Where each role asked to run, before the queue narrowed that.
    in_line: bool
    in_line_since: datetime
    # What to show while the queue holds the job suspended. No state means that the queue is done with it.
    state: str
    reason: str
    message: str
    since: datetime | None


class Quota(TypedDict):
    flavor: str
    resource: str
    nominal: float | None  # None where the queue draws on its parent's.
    used: float
    borrowed: float


@dataclass(frozen=True, kw_only=True)
class QueueFacts(Facts):
    """A queue with no namespace holds quota; those in namespaces feed a `parent`."""

    kind: str
    parent: str
    state: str  # Open, Held, Draining or Inactive.
    message: str
    waiting: int
    admitted: int
    quotas: list[Quota]
