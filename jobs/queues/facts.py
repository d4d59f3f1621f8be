"""The words that every queueing system is translated into."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import TypedDict

from jobs.formats.objects import Json
from jobs.formats.quantities import quantity_or_zero
from jobs.kinds.facts import Facts

Amounts = dict[str, float]  # By resource, in devices, cores or bytes.

# Reasons for which waiting does not help.
HOPELESS = frozenset(
    {
        *("ExceedsQuota", "QueueMissing", "UnknownPriorityClass", "NoMatchingFlavor", "NamespaceNotAllowed"),
        *("InvalidRequests", "Rejected", "ImagePullBackOff"),
    }
)


class System(StrEnum):
    KUEUE = "Kueue"
    VOLCANO = "Volcano"
    YUNIKORN = "YuniKorn"


@dataclass(frozen=True, kw_only=True)
class EntryFacts(Facts):
    """A job's place in a queue."""

    system: str
    queue: str
    priority: int = 0
    priority_class: str = ""
    # Where each role asked to run, before the queue narrowed that.
    placements: Json = field(default_factory=dict)
    requests: Amounts
    gpus: int
    limit_seconds: int = 0
    in_line: bool
    in_line_since: datetime
    held_in: str = ""  # The queue whose quota it holds,
    flavors: dict[str, list[str]] = field(default_factory=dict)  # and of which flavors, by resource.
    held_since: datetime | None = None
    gang_size: int = 0
    gang_reserved: int = 0
    roles: int = 1
    divisible: bool = False  # It can start with only some of its pods.
    preempted_by: str = ""  # A job's UID.
    preempted_at: datetime | None = None  # Still known once it has been admitted again.
    # What to show while the queue holds the job back. No state means that it does not.
    state: str = ""
    reason: str = ""
    message: str = ""
    raw_message: str = ""
    since: datetime | None = None


class Quota(TypedDict):
    flavor: str
    resource: str
    nominal: float | None  # None where the queue draws on its parent's.
    used: float
    borrowed: float
    borrowing_limit: float | None  # None for no limit, here and below.
    lending_limit: float | None
    most: float | None  # These two are given by a system that has no arithmetic of borrowing.
    free: float | None


@dataclass(frozen=True, kw_only=True)
class QueueFacts(Facts):
    """A queue with no namespace holds quota; those in namespaces feed a `parent`."""

    system: str
    kind: str
    parent: str
    state: str  # Open, Held, Draining or Inactive.
    message: str = ""
    strict: bool = False  # A job that does not fit blocks those behind it.
    fair: bool = False  # Its order depends on use, which we cannot see.
    preempts: bool = False  # A higher priority stops a lower one of the same queue.
    reclaims: bool = False  # It stops jobs of other queues that have borrowed from it.
    checks: list[str] = field(default_factory=list)
    waiting: int = 0
    admitted: int = 0
    quotas: list[Quota]


def amount(quantity: object) -> float:
    return min(float(quantity_or_zero(quantity)), 1e30)


def capped_quotas(used: Amounts, assured: Amounts, most: Amounts, free: Amounts) -> list[Quota]:
    """For a system with no flavors, in which a queue has an assured share and a maximum."""
    return [
        Quota(
            flavor="",
            resource=name,
            nominal=assured.get(name, most.get(name)),
            used=used.get(name, 0),
            borrowed=max(0, used.get(name, 0) - assured[name]) if name in assured else 0,
            borrowing_limit=None,
            lending_limit=None,
            most=most.get(name),
            free=free.get(name, most[name] - used.get(name, 0) if name in most else None),
        )
        for name in sorted({*used, *assured, *most} - {"pods"})
    ]
