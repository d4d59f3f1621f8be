"""The questions that every kind of job answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import ClassVar

from jobs.formats.objects import INT32_MAX, Json, Path, annotation, dig, mapping, text, timestamp
from jobs.kinds.facts import ApiKind, Verdict
from jobs.kinds.pods import PodFacts
from jobs.kinds.resources import Resources, gpus_in, pod_requests
from jobs.kinds.runtimes import RuntimeName

LABEL_LENGTH = 63
MAX_RETRIES = 3
RECORD_PREFIX = "status.runyard/"  # Of annotations that record what Runyard did to this very job.
OWNER_ANNOTATION = "runyard/owner"
# A job can name a queue that never takes it in. This tells a person's suspension from that queue's.
SUSPENDED_FIELD = ("metadata", "annotations", f"{RECORD_PREFIX}suspended")


def owner_of(obj: Json) -> str:
    return annotation(obj, OWNER_ANNOTATION)[:253]  # Longer than any username.


class Retries(Enum):
    """What starts again when a pod fails."""

    NONE = auto()
    POD = auto()
    JOB = auto()

    def backoff_limit(self, roles: Sequence[Role]) -> int:
        """It counts the failures of all pods together, and each may fail in each attempt of the whole job."""
        every_time = (MAX_RETRIES + 1) * sum(role.replicas for role in roles)
        return {Retries.NONE: 0, Retries.POD: MAX_RETRIES, Retries.JOB: every_time}[self]


@dataclass(frozen=True)
class Command:
    """An object whose creation tells a controller to do something."""

    kind: ApiKind
    fields: Json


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
    name_label: ClassVar[str] = ""  # The label that tells a pod its job's name.
    names_hosts: ClassVar[bool] = True  # So its own name must suit DNS.
    operator_makes_gangs: ClassVar[bool] = False  # If it was told to, which cannot be seen.
    takes_new_priority: ClassVar[bool] = False  # For the pods that it creates from then on.
    replaces_deleted_pods: ClassVar[bool] = False  # Safely, so that this can stand in for a suspension.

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

    def is_queueable(self, job: Json) -> bool:
        """Whether Kueue takes it in. It ignores a queue's name on any other kind."""
        return bool(self.suspend_field)

    def why_not_suspend(self, job: Json) -> str:
        """Also why not resume."""
        return ""

    def command_to_switch(self, job: Json, paused: bool) -> Command | None:
        """For a kind with no suspend field."""
        return None

    def pods_that_block_resume(self, job: Json) -> str:
        """A label selector, for kinds that fail if resumed before their old pods are gone."""
        return ""

    def started_at(self, job: Json) -> datetime | None:
        return timestamp(job, "status", "startTime")

    def gpus(self, job: Json) -> int:
        return min(sum(role.gpus for role in self.roles(job)), INT32_MAX)

    def requests(self, job: Json) -> Resources:
        """Of all its pods together."""
        total: Resources = {}
        for role in self.roles(job):
            for name, amount in pod_requests(role.pod_spec).items():
                total[name] = total.get(name, 0) + role.replicas * amount
        return total

    def priority_fields(self, job: Json) -> list[Path]:
        """Each field that can hold a pod PriorityClass's name or a bare priority, the deciding one first."""
        return [
            (*path, "spec", name)
            for path, _ in self.templates(job)
            for name in ("priorityClassName", "priority")
        ]

    def templates(self, job: Json) -> list[tuple[Path, Json]]:
        """Everything that goes into one of its pods, each as a pod template."""
        return [(role.path, role.template) for role in self.roles(job)]

    def runtime(self, job: Json) -> RuntimeName | None:
        return None

    def longest_name(self, job: Json) -> int:
        """The cluster may accept a longer one, and then fail to name the pods or their services."""
        return LABEL_LENGTH - max(
            (len(f"-{role.name}-{role.replicas - 1}") for role in self.roles(job)), default=0
        )

    def host_access(self, job: Json) -> list[Path]:
        """Fields outside the pod templates that make the controller hand its pods a part of the node."""
        return []

    def strip_generated(self, job: Json) -> None:
        """Removes what the server added to an earlier copy of this job."""

    def renew(self, job: Json, name: str) -> None:
        """Removes or changes what ties a copy to the earlier run, before it gets its new name."""

    def assemble(self, roles: Sequence[Role]) -> Json:
        """The spec that runs these roles, and leaves no pod running when it ends."""
        raise NotImplementedError(f"{self.label} is made only from a manifest")

    def first_host(self, job_name: str, role: str) -> str:
        """Where the other pods find the first of a role."""
        return f"{job_name}-{role.lower()}-0"

    def join_gang(self, job: Json, volcano: bool, size: int, queue: str, timeout: int | None) -> bool:
        """Sets its own fields for Volcano or else coscheduling, and says whether it has any."""
        return False

    def priority_patch(self, job: Json, name: str) -> Json:
        raise NotImplementedError(f"The priority of a {self.label} is fixed")

    def deadline_field(self, job: Json) -> tuple[str, ...]:
        """Only if it fires on time."""
        return ()

    def set_retries(self, job: Json, retries: Retries) -> None:
        """As far as its own fields go. For JOB, it must at least outlive a pod's failure."""

    def why_not_restart(self, job: Json) -> str:
        return self.why_not_suspend(job) if self.suspend_field else ""

    def restarts_as_one(self, job: Json) -> bool:
        """Whether its own controller restarts every pod when one fails."""
        return False

    def specs_to_place(self, job: Json) -> list[Json]:
        """The pod specs in which to say which nodes it runs on."""
        return [role.pod_spec for role in self.roles(job)]
