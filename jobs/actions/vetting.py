"""Runyard writes with its own credentials, so a job must first be one that its author may run."""

from collections.abc import Callable
from functools import cache

from jobs.actions.base import forbidden
from jobs.actions.offered import default_priority, not_offered, priority_classes, queues, too_high
from jobs.cluster.connection import Connection
from jobs.formats.objects import Json, Path, dig, text
from jobs.formats.problems import BadInput, Problem
from jobs.kinds.base import JobKind
from jobs.kinds.facts import ApiKind
from jobs.kinds.pod_security import beyond_baseline
from jobs.kinds.priorities import HIGHEST_USER_PRIORITY, POD_PRIORITY_CLASS
from jobs.models import Access
from jobs.queues import kueue


def vet(
    access: Access,
    connection: Connection,
    kind: JobKind,
    job: Json,
    problem: Callable[[str, Path], Problem],
    *,
    lenient: bool,
) -> list[str]:
    """Returns warnings. Raises Refusal or BadInput. If `lenient`, a namespace with no queues is a warning."""
    namespace = job["metadata"]["namespace"]
    denied = [
        problem(f"This asks for {what}, which your grant in {namespace} does not allow.", path)
        for path, what in ([] if access.can_run_privileged(namespace) else beyond_baseline(kind, job))
    ]
    unknown = []
    classes = cache(lambda of: priority_classes(connection, of))
    has_queues = bool(connection.resource(kueue.WORKLOAD))
    for path, class_kind in _priority_fields(kind, job, has_queues):
        asked = dig(job, *path)
        if asked and isinstance(asked, str) and asked not in classes(class_kind):
            unknown.append(problem(not_offered(class_kind.kind, asked, classes(class_kind)), path))
        elif asked and isinstance(asked, str | int | float):
            value = classes(class_kind)[asked] if isinstance(asked, str) else int(asked)
            if reason := too_high(value, access, namespace):
                denied.append(problem(reason, path))
    limited = access.highest_priority(namespace) < HIGHEST_USER_PRIORITY
    unnamed = not all(role.pod_spec.get("priorityClassName") for role in kind.roles(job))
    if limited and unnamed and (reason := too_high(default_priority(connection), access, namespace)):
        denied.append(Problem(f"{reason} It is the cluster's default, so name a lower PriorityClass."))
    if denied:
        raise forbidden(*denied[:20])
    queue = text(job, *kueue.QUEUE_FIELD)
    offered = queues(connection, namespace) if queue and has_queues else None
    # With none to choose from, it is no slip of the finger, and a manifest may be ahead of its queue.
    ahead = offered == [] and lenient
    if offered is not None and not ahead and queue not in offered:
        unknown.append(
            problem(not_offered(f"queue in {namespace} called", queue, offered), kueue.QUEUE_FIELD)
        )
    if unknown:
        raise BadInput(*unknown[:20])
    if ahead:
        return [f"There is no queue in {namespace}, so it will wait until one called {queue} is made."]
    return []


def _priority_fields(kind: JobKind, job: Json, has_queues: bool) -> list[tuple[Path, ApiKind]]:
    of_pods = [(path, POD_PRIORITY_CLASS) for path in kind.priority_fields(job)]
    return [(kueue.PRIORITY_FIELD, kueue.PRIORITY_CLASS), *of_pods] if has_queues else of_pods
