"""What is mirrored, and into which rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from jobs import hints
from jobs.formats.objects import Json, controller_of, mapping
from jobs.kinds import copies
from jobs.kinds.base import JobKind
from jobs.kinds.events import EVENT, EventFacts, read_event
from jobs.kinds.facts import ApiKind, Facts, identity
from jobs.kinds.pods import POD, PodFacts, read_pod
from jobs.kinds.priorities import POD_PRIORITY_CLASS, PriorityClassFacts, read_priority_class
from jobs.kinds.registry import COMMAND_KINDS, JOB_KINDS, PART_KINDS, key_of, parent_job
from jobs.kinds.runtimes import CLUSTER_RUNTIME, RUNTIME, RuntimeFacts, read_runtime
from jobs.models import JobPart, Pod, PriorityClass, Queue, QueueEntry, Runtime, Schedule, WarningEvent
from jobs.models.base import Mirrored
from jobs.queues import kueue, kueue_queues, volcano, yunikorn
from jobs.queues.facts import EntryFacts, QueueFacts
from jobs.queues.gangs import COSCHEDULING_GROUP
from jobs.schedules.facts import ScheduleFacts, read_schedule
from jobs.schedules.kinds import SCHEDULE_KINDS
from jobs.state import Fate


@dataclass(frozen=True)
class Table:
    """A kind whose objects map one to one onto rows."""

    kind: ApiKind
    model: type[Mirrored]
    facts: type[Facts]
    read: Callable[[Json], Facts]
    topic: str = ""
    # For rows that belong to a job: its UID, "" if orphaned, or None if the object is no job's.
    job_uid: Callable[[Json], str | None] = lambda obj: ""


def _owning_job(obj: Json) -> str | None:
    if parent := parent_job(obj):
        return parent.uid
    return None if controller_of(obj) else ""


def _if_about_a_job(event: Json) -> str | None:
    subject = key_of(mapping(event, "involvedObject"))
    return "" if subject in PARTS or subject in (POD.key, kueue.WORKLOAD.key, volcano.POD_GROUP.key) else None


def _read_pod(pod: Json) -> PodFacts:
    facts, application = read_pod(pod), yunikorn.application_of(pod)
    return replace(facts, application=application) if application else facts


PODS = Table(
    POD,
    Pod,
    PodFacts,
    _read_pod,
    job_uid=lambda pod: None if yunikorn.is_placeholder(pod) else _owning_job(pod),
)
ENTRIES = Table(kueue.WORKLOAD, QueueEntry, EntryFacts, kueue.read_workload, hints.LINES, kueue.job_uid)
PARTS = {
    key: Table(kind, JobPart, Facts, lambda obj: Facts(**identity(obj)), job_uid=_owning_job)
    for key, kind in (JOB_KINDS | PART_KINDS).items()
}
TABLES = {
    table.kind.key: table
    for table in (
        PODS,
        ENTRIES,
        Table(EVENT, WarningEvent, EventFacts, read_event, job_uid=_if_about_a_job),
        *(PARTS[key] for key in PART_KINDS),
        *(Table(kind, Runtime, RuntimeFacts, read_runtime) for kind in (CLUSTER_RUNTIME, RUNTIME)),
        *(
            Table(kind, Queue, QueueFacts, kueue_queues.read_queue, hints.QUEUES)
            for kind in (kueue.COHORT, kueue.CLUSTER_QUEUE, kueue.LOCAL_QUEUE)
        ),
        Table(volcano.QUEUE, Queue, QueueFacts, volcano.read_queue, hints.QUEUES),
        Table(
            volcano.POD_GROUP, QueueEntry, EntryFacts, volcano.read_pod_group, hints.LINES, volcano.job_uid
        ),
        *(
            Table(kind, PriorityClass, PriorityClassFacts, read_priority_class, hints.QUEUES)
            for kind in (kueue.PRIORITY_CLASS, POD_PRIORITY_CLASS)
        ),
        *(
            Table(kind, Schedule, ScheduleFacts, read_schedule, hints.SCHEDULES)
            for kind in SCHEDULE_KINDS.values()
        ),
    )
}
POLLED = {
    table.kind.key: table
    for table in (
        Table(
            yunikorn.QUEUE,
            Queue,
            QueueFacts,
            lambda queue: next(yunikorn.read_queues(queue, {})),
            hints.QUEUES,
        ),
        Table(yunikorn.APPLICATION, QueueEntry, EntryFacts, yunikorn.read_application, hints.LINES),
    )
}
KINDS: dict[str, ApiKind] = {**{key: table.kind for key, table in TABLES.items()}, **JOB_KINDS}
GROUPS = {kind.group for kind in (*KINDS.values(), *COMMAND_KINDS, kueue.VISIBILITY, COSCHEDULING_GROUP)}


@dataclass(frozen=True, slots=True)
class RowUpdate:
    table: Table
    facts: Facts
    job_uid: str = ""


@dataclass(frozen=True, slots=True)
class JobUpdate:
    kind: JobKind
    uid: str
    manifest: Json | None  # None keeps the stored one, and only judges the job again.
    fate: Fate | None = None
    last_seen: datetime | None = None


Update = RowUpdate | JobUpdate


def translate(key: str, obj: Json, deleted_at: datetime | None) -> Update | None:
    """Keeps only what we store, so that a backlog of events stays small. None for what is not ours."""
    if key in JOB_KINDS and not parent_job(obj):
        fate = Fate.DELETED if deleted_at else Fate.PRESENT
        return JobUpdate(JOB_KINDS[key], obj["metadata"]["uid"], copies.for_storage(obj), fate)
    table = PARTS.get(key) or TABLES[key]
    if (job_uid := table.job_uid(obj)) is None:
        return None
    facts = table.read(obj)
    return RowUpdate(table, replace(facts, deleted_at=deleted_at) if deleted_at else facts, job_uid)
