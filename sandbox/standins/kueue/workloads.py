"""A Workload's ways out of its quota and back into the queue."""

import time

from jobs.formats.objects import Json, condition, dig, integer, text
from sandbox.resources import CLUSTER_QUEUES, LOCAL_QUEUES
from sandbox.standins.status import drop_condition, set_condition, status_of
from sandbox.standins.store import Store, key_of

_SPENT = "accumulatedPastExecutionTimeSeconds"


def is_active(workload: Json) -> bool:
    return dig(workload, "spec", "active") is not False


def is_stopped(queue: Json) -> bool:
    return text(queue, "spec", "stopPolicy") in ("Hold", "HoldAndDrain")


def holds_quota(workload: Json) -> bool:
    return bool(condition(workload, "QuotaReserved") and not condition(workload, "Finished"))


def is_waiting(workload: Json) -> bool:
    return is_active(workload) and not (
        condition(workload, "QuotaReserved") or condition(workload, "Finished")
    )


def queues_of(store: Store, workload: Json) -> tuple[Json, Json]:
    """Its LocalQueue and ClusterQueue, each empty if missing."""
    local = store.get(LOCAL_QUEUES, text(workload, "spec", "queueName"), key_of(workload)[0])
    name = text(workload, "status", "admission", "clusterQueue") or text(local, "spec", "clusterQueue")
    return local, store.get(CLUSTER_QUEUES, name)


def reconcile(store: Store, workload: Json) -> float | None:
    if condition(workload, "Finished"):
        return None
    if not is_active(workload):
        _deactivate(store, workload)
    elif condition(workload, "DeactivationTarget"):
        store.update(workload, spec=workload["spec"] | {"active": False})
    elif not holds_quota(workload):
        _requeue(store, workload)
    elif not condition(workload, "Evicted"):
        for queue in queues_of(store, workload):
            if text(queue, "spec", "stopPolicy") == "HoldAndDrain":
                status = status_of(workload)
                set_condition(
                    status, "Evicted", True, f"{queue['kind']}Stopped", f"The {queue['kind']} is stopped"
                )
                store.update_status(workload, status)
                return None
        return _enforce_time_limit(store, workload)
    return None


def release(store: Store, workload: Json) -> None:
    """Gives back the quota of an evicted Workload whose pods are no longer active."""
    status, evicted = status_of(workload), condition(workload, "Evicted")
    status.pop("admission", None)
    status[_SPENT] = 0 if evicted.reason.startswith("DeactivatedDueTo") else round(_time_spent(workload))
    set_condition(status, "QuotaReserved", False, "Pending", evicted.message)
    set_condition(status, "Admitted", False, "NoReservation", "The workload has no reservation")
    set_condition(status, "Requeued", evicted.reason == "Preempted", evicted.reason, evicted.message)
    store.update_status(workload, status)


def _deactivate(store: Store, workload: Json) -> None:
    status, reason, message = status_of(workload), "Deactivated", "The workload is deactivated"
    if target := condition(workload, "DeactivationTarget"):
        reason, message = f"{reason}DueTo{target.reason}", f"{message} due to {target.message}"
        drop_condition(status, "DeactivationTarget")
    if not condition(workload, "Evicted"):  # An earlier eviction keeps its reason.
        set_condition(status, "Evicted", True, reason, message)
    store.update_status(workload, status)


def _requeue(store: Store, workload: Json) -> None:
    """A Workload that Kueue itself deactivated matches no case here, and never runs again."""
    status, requeued = status_of(workload), condition(workload, "Requeued")
    if requeued:
        return
    if requeued.reason == "Deactivated":
        set_condition(status, "Requeued", True, "Reactivated", "The workload was reactivated")
    for queue in filter(None, queues_of(store, workload)):
        if requeued.reason == f"{queue['kind']}Stopped" and not is_stopped(queue):
            message = f"The {queue['kind']} was restarted after being stopped"
            set_condition(status, "Requeued", True, f"{queue['kind']}Restarted", message)
    store.update_status(workload, status)


def _enforce_time_limit(store: Store, workload: Json) -> float | None:
    if not (limit := integer(workload, "spec", "maximumExecutionTimeSeconds")):
        return None
    if (left := limit - _time_spent(workload)) > 0:
        return time.time() + left
    status = status_of(workload)
    set_condition(
        status,
        "DeactivationTarget",
        True,
        "MaximumExecutionTimeExceeded",
        "exceeding the maximum execution time",
    )
    store.update_status(workload, status)
    return None


def _time_spent(workload: Json) -> float:
    since = condition(workload, "Admitted").since
    return integer(workload, "status", _SPENT) + (time.time() - since.timestamp() if since else 0)
