"""Every right that Runyard needs in a cluster. A test holds the chart's rules equal to these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from jobs.cluster.access import Permission
from jobs.cluster.resource import CRDS, NAMESPACES
from jobs.kinds.facts import ApiKind
from jobs.kinds.pods import POD
from jobs.kinds.priorities import POD_PRIORITY_CLASS
from jobs.kinds.registry import COMMAND_KINDS, JOB_KINDS
from jobs.kinds.runtimes import CLUSTER_RUNTIME
from jobs.mirror.sources import KINDS
from jobs.queues import kueue, volcano
from jobs.schedules import crd
from jobs.schedules.kinds import CRON, SCHEDULE_KINDS

CLUSTER_SCOPED = (
    CLUSTER_RUNTIME,
    POD_PRIORITY_CLASS,
    kueue.CLUSTER_QUEUE,
    kueue.COHORT,
    kueue.PRIORITY_CLASS,
    kueue.VISIBILITY,
    volcano.QUEUE,
)
# A new job is checked against these, and refused if they cannot be read.
_FOR_SUBMITTING = (CLUSTER_RUNTIME, POD_PRIORITY_CLASS, kueue.PRIORITY_CLASS)
_NAMESPACE, _CRD = (ApiKind(each.group, each.kind, (each.version,)) for each in (NAMESPACES, CRDS))
_CONTROL = ("get", "create", "patch", "delete")


@dataclass(frozen=True)
class Need:
    purpose: str  # Follows "to".
    kind: ApiKind
    verbs: tuple[str, ...]
    subresource: str = ""
    name: str = ""
    only_with: tuple[ApiKind, ...] = ()  # Where none of these is installed, it does not arise.
    optional: bool = False  # Runyard has a way to do without.

    @property
    def namespaced(self) -> bool:
        return self.kind not in (*CLUSTER_SCOPED, _NAMESPACE, _CRD)

    def rights(self, namespaces: Sequence[str]) -> list[Permission]:
        return [
            Permission(verb, self.kind.group, plural(self.kind), self.subresource, self.name, namespace)
            for namespace in (namespaces if namespaces and self.namespaced else [""])
            for verb in self.verbs
        ]


def plural(kind: ApiKind) -> str:
    """Discovery cannot say, since a role is written before its kinds are installed."""
    return kind.kind.lower() + ("es" if kind.kind.endswith("s") else "s")


def needs(*, all_namespaces: bool, read_only: bool) -> list[Need]:
    every = [*_reads(), *([] if read_only else _actions())]
    if all_namespaces:
        return every
    # Whoever lists namespaces wants no write beyond them, and may have no cluster-wide right to give.
    return [need for need in every if need.namespaced] + [
        replace(need, optional=read_only or need.kind not in _FOR_SUBMITTING)
        for need in _reads()
        if not need.namespaced
    ]


def _reads() -> Iterator[Need]:
    for kind in KINDS.values():
        purpose = "mirror them and check new jobs" if kind in _FOR_SUBMITTING else "mirror them"
        yield _on(kind, purpose, "list", "watch")
    yield _on(POD, "show logs", "get", subresource="log")
    yield Need("tell clusters apart", _NAMESPACE, ("get",), name="kube-system", optional=True)
    yield Need("learn who runs Crons", _CRD, ("get",), name=crd.NAME, only_with=(CRON,))
    yield _on(
        kueue.VISIBILITY, "show Kueue's own order", "get", subresource="pendingworkloads", optional=True
    )


def _actions() -> Iterator[Need]:
    for job in JOB_KINDS.values():
        yield _on(job, "submit and control jobs", *_CONTROL)
    for schedule in SCHEDULE_KINDS.values():
        yield _on(schedule, "make and edit schedules", *_CONTROL, "update")
    for command in COMMAND_KINDS:
        yield _on(command, "control Volcano's jobs and queues", "create")
    yield _on(CRON, "run Crons", "patch", subresource="status")
    yield _on(kueue.WORKLOAD, "suspend and move queued jobs", "get", "patch")
    for queue in (kueue.LOCAL_QUEUE, kueue.CLUSTER_QUEUE):
        yield _on(queue, "stop and start queues", "get", "patch")
    yield _on(volcano.QUEUE, "stop and start queues", "get")
    restarted_by_pod = tuple(kind for kind in JOB_KINDS.values() if kind.replaces_deleted_pods)
    yield Need("restart jobs that cannot be suspended", POD, ("delete",), only_with=restarted_by_pod)


def _on(kind: ApiKind, purpose: str, *verbs: str, subresource: str = "", optional: bool = False) -> Need:
    return Need(purpose, kind, verbs, subresource, only_with=(kind,), optional=optional)
