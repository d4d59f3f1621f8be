"""The status of ClusterQueues and LocalQueues."""

from collections import defaultdict

from jobs.formats.objects import Json, text
from sandbox.resources import CLUSTER_QUEUES, FLAVORS, LOCAL_QUEUES, WORKLOADS
from sandbox.standins.kueue import quota
from sandbox.standins.kueue.workloads import holds_quota, is_stopped, is_waiting, queues_of
from sandbox.standins.status import set_condition, status_of
from sandbox.standins.store import Key, Store, key_of


def fault(store: Store, cluster_queue: Json) -> tuple[str, str] | None:
    """Why it admits nothing, as a reason and a message."""
    if is_stopped(cluster_queue):
        return "Stopped", "Can't admit new workloads: is stopped."
    if missing := sorted(
        {flavor for flavor, _ in quota.nominal(cluster_queue) if not store.get(FLAVORS, flavor)}
    ):
        return (
            "FlavorNotFound",
            f"Can't admit new workloads: references missing ResourceFlavor(s): {missing[0]}.",
        )
    return None


def report(store: Store) -> None:
    members: defaultdict[Key, list[Json]] = defaultdict(list)
    for workload in store.all(WORKLOADS):
        for queue in queues_of(store, workload):
            members[key_of(queue)].append(workload)
    for queue in store.all(CLUSTER_QUEUES):
        status, problem = _counted(queue, queue, members[key_of(queue)]), fault(store, queue)
        set_condition(status, "Active", not problem, *(problem or ("Ready", "Can admit new workloads")))
        store.update_status(queue, status)
    for queue in store.all(LOCAL_QUEUES):
        parent = store.get(CLUSTER_QUEUES, text(queue, "spec", "clusterQueue"))
        status, problem = _counted(queue, parent, members[key_of(queue)]), _local_fault(store, queue, parent)
        set_condition(
            status, "Active", not problem, *(problem or ("Ready", "Can submit new workloads to localQueue"))
        )
        store.update_status(queue, status)


def _local_fault(store: Store, queue: Json, parent: Json) -> tuple[str, str] | None:
    if is_stopped(queue):
        return "Stopped", "LocalQueue is stopped"
    if parent and not fault(store, parent):
        return None
    reason = "ClusterQueueIsInactive" if parent else "ClusterQueueDoesNotExist"
    return reason, "Can't submit new workloads to clusterQueue"


def _counted(queue: Json, cluster_queue: Json, workloads: list[Json]) -> Json:
    holders = list(filter(holds_quota, workloads))
    used = quota.usage(holders)
    borrowed = {"borrowed": "0"} if queue is cluster_queue else {}
    by_flavor = defaultdict(list)
    for flavor, resource in quota.nominal(cluster_queue):
        by_flavor[flavor].append(
            {"name": resource, "total": quota.spell(resource, used[flavor, resource]), **borrowed}
        )
    flavors = [{"name": flavor, "resources": resources} for flavor, resources in by_flavor.items()]
    return status_of(queue) | {
        "pendingWorkloads": sum(map(is_waiting, workloads)),
        "reservingWorkloads": len(holders),
        "admittedWorkloads": len(holders),
        "flavorsReservation": flavors,
        "flavorsUsage": flavors,
    }
