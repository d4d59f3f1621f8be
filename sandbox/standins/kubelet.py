"""Simulated nodes. They run nothing: a pod's status follows from its annotations and the clock.

All of a pod's containers start and end together. Progress is kept in the status, so it survives a restart.
"""

import time

from jobs.cluster import Client
from jobs.cluster.resource import PODS
from jobs.formats.objects import Json, integer, mapping, mappings, text
from jobs.kinds.facts import is_deleting
from sandbox.base import NODE_CAPACITY, NODE_NAMES
from sandbox.pki import LOOPBACK
from sandbox.resources import NODES
from sandbox.standins.loop import Loop
from sandbox.standins.script import MISSING_IMAGE, script_of
from sandbox.standins.status import seconds, set_condition, stamp, status_of
from sandbox.standins.store import Store, name_of

PULL_SECONDS = 1
SIGTERM_EXIT, SIGKILL_EXIT = 143, 137


def register(loop: Loop) -> None:
    loop.control(PODS, reconcile)


def announce_nodes(client: Client, port: int) -> None:
    """Marks the nodes ready, and tells the API server where their logs are this time."""
    status: Json = {
        "capacity": NODE_CAPACITY,
        "allocatable": NODE_CAPACITY,
        "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        "nodeInfo": {"kubeletVersion": "simulated"},
    }
    set_condition(status, "Ready", True, "KubeletReady", "This node is simulated")
    for node in client.objects(NODES):
        if name_of(node) in NODE_NAMES:
            identity = ("", name_of(node), node["metadata"]["uid"])
            client.patch(NODES, *identity, {"status": status}, "status")
            taints = [
                t for t in mappings(node, "spec", "taints") if t["key"] != "node.kubernetes.io/not-ready"
            ]
            client.patch(NODES, *identity, {"spec": {"taints": taints}})


def reconcile(store: Store, pod: Json) -> float | None:
    if text(pod, "spec", "nodeName") not in NODE_NAMES:
        return None
    if is_deleting(pod):
        return _terminate(store, pod)
    phase = text(pod, "status", "phase")
    if phase == "Pending":
        return _start(store, pod)
    if phase == "Running":
        return _run(store, pod) if "running" in _container(pod).get("state", {}) else _restart(store, pod)
    return None


def _start(store: Store, pod: Json) -> float | None:
    accepted = seconds(pod, "status", "startTime")
    if not accepted:
        return _report(store, pod, "Pending", {"waiting": {"reason": "ContainerCreating"}})
    if time.time() < accepted + PULL_SECONDS:
        return accepted + PULL_SECONDS
    for container in mappings(pod, "spec", "initContainers") + mappings(pod, "spec", "containers"):
        if MISSING_IMAGE in (image := text(container, "image")):
            waiting = {"reason": "ImagePullBackOff", "message": f'Back-off pulling image "{image}"'}
            return _report(store, pod, "Pending", {"waiting": waiting})
    return _report(store, pod, "Running", {"running": {"startedAt": stamp()}})


def _run(store: Store, pod: Json) -> float | None:
    script = script_of(pod)
    end = seconds(_container(pod), "state", "running", "startedAt") + script.run_seconds
    if time.time() < end:
        return end
    ended = _terminated(pod, script.exit_code, script.reason)
    policy = text(pod, "spec", "restartPolicy")
    if policy == "Never" or (policy == "OnFailure" and not script.exit_code):
        return _report(store, pod, "Failed" if script.exit_code else "Succeeded", ended)
    message = f"back-off {_back_off(pod)}s restarting failed container={_container(pod)['name']}"
    waiting = {"reason": "CrashLoopBackOff", "message": message}
    return _report(store, pod, "Running", {"waiting": waiting}, lastState=ended)


def _restart(store: Store, pod: Json) -> float | None:
    due = seconds(_container(pod), "lastState", "terminated", "finishedAt") + _back_off(pod)
    if time.time() < due:
        return due
    restarts = integer(_container(pod), "restartCount") + 1
    return _report(store, pod, "Running", {"running": {"startedAt": stamp()}}, restartCount=restarts)


def _back_off(pod: Json) -> int:
    restarts = integer(_container(pod), "restartCount")
    return min(5 << min(restarts, 6), 300) if restarts else 0


def _terminate(store: Store, pod: Json) -> float | None:
    grace = integer(pod, "metadata", "deletionGracePeriodSeconds")
    state = mapping(_container(pod), "state")
    if text(pod, "status", "phase") in ("Succeeded", "Failed"):
        if grace:  # Otherwise only a finalizer keeps it.
            store.delete(pod, grace_seconds=0)
        return None
    if "running" not in state:
        last = mapping(_container(pod), "lastState")
        return _report(store, pod, "Failed", last or _terminated(pod, SIGKILL_EXIT, "ContainerStatusUnknown"))
    needed = script_of(pod).stop_seconds
    # The deletion timestamp is the end of the grace period, not the time of the request.
    end = seconds(pod, "metadata", "deletionTimestamp") - grace + min(needed, grace)
    if time.time() < end:
        return end
    code = SIGKILL_EXIT if needed > grace else SIGTERM_EXIT
    return _report(store, pod, "Failed", _terminated(pod, code, "Error"))


def _container(pod: Json) -> Json:
    return mapping(pod, "status", "containerStatuses", 0)


def _terminated(pod: Json, code: int, reason: str) -> Json:
    started = text(_container(pod), "state", "running", "startedAt") or None
    return {"terminated": {"exitCode": code, "reason": reason, "startedAt": started, "finishedAt": stamp()}}


def _report(store: Store, pod: Json, phase: str, state: Json, **changes: object) -> float | None:
    """The write wakes `reconcile` again, which then sets the next timer."""
    if (phase, state) == (text(pod, "status", "phase"), _container(pod).get("state")):
        return None
    status = {"startTime": stamp(), **status_of(pod), "phase": phase, "hostIP": LOOPBACK}
    running = "running" in state
    history = {"restartCount": 0} | {
        k: v for k, v in _container(pod).items() if k in ("restartCount", "lastState")
    }
    current = {"state": state, "ready": running, "started": running, **history, **changes}
    status["containerStatuses"] = [_named(c) | current for c in mappings(pod, "spec", "containers")]
    began = status["startTime"]
    done = {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": began, "finishedAt": began}}
    status["initContainerStatuses"] = [
        _named(c) | (current if c.get("restartPolicy") == "Always" else {"state": done, "ready": True})
        for c in mappings(pod, "spec", "initContainers")
    ]
    reason = (
        ""
        if running
        else {"Succeeded": "PodCompleted", "Failed": "PodFailed"}.get(phase, "ContainersNotReady")
    )
    set_condition(status, "PodReadyToStartContainers", phase == "Running")
    set_condition(status, "Initialized", True)
    set_condition(status, "Ready", running, reason)
    set_condition(status, "ContainersReady", running, reason)
    store.update_status(pod, status)
    return None


def _named(container: Json) -> Json:
    return {"name": container["name"], "image": container["image"]}
