"""The questions that every kind of job answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from jobs.formats.objects import INT32_MAX, Json, Path, annotation, dig, mapping, text, timestamp
from jobs.kinds.facts import ApiKind, Verdict
from jobs.kinds.pods import PodFacts
from jobs.kinds.resources import gpus_in, pod_requests

OWNER_ANNOTATION = "runyard/owner"
# A job can name a queue that never takes it in. This tells a person's suspension from that queue's.
SUSPENDED_FIELD = ("metadata", "annotations", "runyard/suspended")


def owner_of(obj: Json) -> str:
    return annotation(obj, OWNER_ANNOTATION)[:253]  # Longer than any username.


@dataclass(frozen=True, slots=True)
class Role:
    name: str
    replicas: int
    path: Path  # Of its pod template.
    template: Json

    @property
    def pod_spec(self) -> Json:
        return mapping(self.template, "spec")

    @property
    def gpus(self) -> int:
        return self.replicas * gpus_in(pod_requests(self.pod_spec))

    @property
    def image(self) -> str:
        return text(self.pod_spec, "containers", 0, "image")


@dataclass(frozen=True)
class JobKind(ApiKind, ABC):
    suspend_field: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def roles(self, job: Json) -> list[Role]: ...

    @abstractmethod
    def outcome(self, job: Json) -> Verdict | None:
        """Succeeded or Failed, once the job says so."""

    @abstractmethod
    def activity(self, job: Json, pods: Sequence[PodFacts]) -> Verdict | None:
        """Running, if an unfinished and unsuspended job is."""

    def foregone_outcome(self, job: Json) -> Verdict | None:
        """The outcome that it is bound to have once its pods have stopped."""
        return None

    def is_suspended(self, job: Json) -> bool:
        return bool(self.suspend_field) and dig(job, *self.suspend_field) is True

    def why_not_suspend(self, job: Json) -> str:
        return ""

    def pods_that_block_resume(self, job: Json) -> str:
        """A label selector, for kinds that fail if resumed before their old pods are gone."""
        return ""

    def started_at(self, job: Json) -> datetime | None:
        return timestamp(job, "status", "startTime")

    def gpus(self, job: Json) -> int:
        return min(sum(role.gpus for role in self.roles(job)), INT32_MAX)

    def priority_fields(self, job: Json) -> list[Path]:
        """Each field that can hold a pod PriorityClass's name or a bare priority, the deciding one first."""
        return [
            (*role.path, "spec", name)
            for role in self.roles(job)
            for name in ("priorityClassName", "priority")
        ]

    def host_access(self, job: Json) -> list[Path]:
        """Fields outside the pod templates that make the controller hand its pods a part of the node."""
        return []

    def strip_generated(self, job: Json) -> None:
        """Removes what the server added to an earlier copy of this job."""
