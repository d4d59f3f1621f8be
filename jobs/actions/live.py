"""Objects as the cluster has them now. An action decides on these, since the mirror may lag."""

import time
from dataclasses import dataclass

from jobs.actions.base import Refusal
from jobs.cluster import ClusterError, Resource
from jobs.cluster.connection import Connection, connection_to
from jobs.formats.objects import Json, text
from jobs.kinds.base import Command
from jobs.kinds.facts import FINISHED, ApiKind, State, identity
from jobs.models import Job, Queue, QueueEntry, Schedule
from jobs.queues import kueue
from jobs.state import Situation, Surroundings, judge

_INTAKE_SECONDS = 2


def already(state: State) -> Refusal:
    return Refusal(f"It has already {state.lower()}.")


@dataclass(frozen=True)
class Live:
    """Every write carries the UID, so none can reach a newer object of the same name."""

    connection: Connection
    resource: Resource
    object: Json

    @classmethod
    def of(cls, row: Job | Schedule | Queue, kind: ApiKind) -> Live:
        connection = connection_to(row.cluster_id)
        if resource := connection.resource(kind):
            found = connection.client.find(resource, row.namespace, row.name)
            if text(found, "metadata", "uid") == row.uid:
                return cls(connection, resource, found)
        raise Refusal("It is no longer in the cluster.")

    def patch(self, patch: Json) -> None:
        self.connection.client.patch(self.resource, *self._address, patch)

    def command(self, command: Command) -> None:
        if not (resource := self.connection.resource(command.kind)):
            raise Refusal(f"This needs {command.kind.key}, which is not installed in this cluster.")
        self.connection.client.create(
            resource, {"apiVersion": resource.api_version, "kind": resource.kind, **command.fields}
        )

    def delete(self, *, orphan: bool = False) -> None:
        self.connection.client.delete(self.resource, *self._address, orphan=orphan)

    @property
    def _address(self) -> tuple[str, str, str]:
        named = identity(self.object)
        return named["namespace"], named["name"], named["uid"]


@dataclass(frozen=True)
class LiveJob:
    job: Live
    workload: Live | None
    situation: Situation

    @classmethod
    def unfinished(cls, row: Job) -> LiveJob:
        job = Live.of(row, row.job_kind)
        workloads = job.connection.resource(kueue.WORKLOAD)
        found = {text(each, "metadata", "uid"): each for each in _workloads(row, job, workloads)}
        entry = kueue.current(map(kueue.read_workload, found.values()))
        situation = Situation(
            row.job_kind, job.object, entry, surroundings=Surroundings(has_queues=bool(workloads))
        )
        if (state := judge(situation).state) in FINISHED:
            raise already(state)
        return cls(
            job, Live(job.connection, workloads, found[entry.uid]) if workloads and entry else None, situation
        )

    @classmethod
    def taken_in(cls, row: Job) -> LiveJob:
        """With its Workload, if a queue holds it. A new job takes a moment to get one."""
        deadline = time.monotonic() + _INTAKE_SECONDS
        while (live := cls.unfinished(row)).situation.held_by_queue and not live.workload:
            if time.monotonic() > deadline:
                raise Refusal(
                    f"Its queue has not taken it in, so there is nothing to change yet. {row.message}".strip()
                )
            time.sleep(0.1)
        return live


def _workloads(row: Job, job: Live, resource: Resource | None) -> list[Json]:
    if resource is None:
        return []
    try:
        return _mirrored_workload(row, job, resource) or job.connection.client.objects(
            resource, row.namespace, kueue.workloads_of(row.uid)
        )
    except ClusterError as error:
        if error.status == 403 and not text(job.object, *kueue.QUEUE_FIELD):
            return []  # No right to Workloads is needed for a job that names no queue.
        raise


def _mirrored_workload(row: Job, job: Live, resource: Resource) -> list[Json]:
    """By name, if it is still the job's: a selector makes the server read every Workload in the namespace."""
    entries = QueueEntry.objects.filter(
        job_uid=row.uid, cluster=row.cluster_id, source=kueue.WORKLOAD.key, deleted_at=None
    )
    if len(names := list(entries.values_list("name", flat=True))) != 1:
        return []
    found = job.connection.client.find(resource, row.namespace, names[0])
    return [found] if found and kueue.job_uid(found) == row.uid and kueue.read_workload(found).state else []
