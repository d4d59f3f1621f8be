"""The words that every kind is translated into."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from jobs.formats.objects import Json, text, timestamp

EPOCH = datetime.fromtimestamp(0, UTC)


class State(StrEnum):
    QUEUED = "Queued"
    PENDING = "Pending"
    RUNNING = "Running"
    SUSPENDED = "Suspended"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    CANCELLED = "Cancelled"
    LOST = "Lost"


ACTIVE = (State.QUEUED, State.PENDING, State.RUNNING, State.SUSPENDED)
FINISHED = (State.SUCCEEDED, State.FAILED, State.CANCELLED, State.LOST)
PREEMPTIONS = ("Preempted", "PreemptionByScheduler")  # As the reason of a change of state.


@dataclass(frozen=True, slots=True)
class Verdict:
    state: State
    reason: str = ""
    message: str = ""
    since: datetime | None = None  # By the cluster's clock, where it says.


@dataclass(frozen=True)
class ApiKind:
    """A kind is named by group and kind together: TFJob and MPIJob each exist in two groups."""

    group: str
    kind: str
    versions: tuple[str, ...]  # Best first.

    @property
    def key(self) -> str:
        return kind_key(self.group, self.kind)

    @property
    def label(self) -> str:
        return self.kind


def kind_key(group: str, kind: str) -> str:
    return f"{kind}.{group}" if group else kind


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What is kept of one object. Each subclass has a model with the same fields."""

    uid: str
    namespace: str
    name: str
    created_at: datetime
    deleted_at: datetime | None = None


def identity(obj: Json) -> dict[str, Any]:
    return {
        "uid": text(obj, "metadata", "uid"),
        "namespace": text(obj, "metadata", "namespace"),
        "name": text(obj, "metadata", "name"),
        "created_at": timestamp(obj, "metadata", "creationTimestamp") or EPOCH,
    }


def is_deleting(obj: Json) -> bool:
    return bool(text(obj, "metadata", "deletionTimestamp"))


def sentence(words: str) -> str:
    """A controller's message, tidied and bounded."""
    words = " ".join(words[:2000].split()).rstrip(".: ")
    if len(words) > 400:
        return words[:400] + "…"
    return words and f"{words}."
