"""Repeats what was done to the real controllers, and expects the same conditions, word for word."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from jobs.cluster import Client
from jobs.cluster.resource import PODS
from jobs.formats.objects import Json, mappings, text
from sandbox import Sandbox, examples
from sandbox.resources import JOBS, MPI_JOBS, PYTORCH_JOBS, TF_JOBS, WORKLOADS
from sandbox.standins.kueue.names import PRIORITY_LABEL, QUEUE_LABEL, TIME_LIMIT_LABEL
from tests.sandbox.team import Team, eventually


class Replay(Team):
    def __init__(self, client: Client, name: str) -> None:
        super().__init__(client, name, preempts=name not in ("lifecycle", "stuck"))
        self._steps = iter(yaml.safe_load((Path(__file__).parent / "recorded" / f"{name}.yaml").read_text()))
        self._expected: Json = {}

    def matches(self, action: str) -> None:
        """Waits for the conditions recorded after the next action that starts with these words."""
        for step in self._steps:
            self._expected |= step["conditions"]
            if step["action"].startswith(action):
                break
        else:
            pytest.fail(f"{action!r} was not recorded")

        def probe() -> bool:
            seen = self._conditions()
            assert seen, action
            assert seen == {key: _settled(self._expected.get(key) or {}) for key in seen}, action
            # Jobs of the steps that are passed over were never submitted here.
            for key, recorded in self._expected.items():
                if recorded and key.split()[1] in {name.split()[1] for name in seen}:
                    assert key in seen, action
            return True

        eventually(probe)

    def _conditions(self) -> Json:
        found = {}
        for resource in (JOBS, PYTORCH_JOBS, TF_JOBS, MPI_JOBS, WORKLOADS):
            for obj in self.objects(resource):
                owner = text(obj, "metadata", "ownerReferences", 0, "name")
                if resource == WORKLOADS or not owner:
                    conditions = {c["type"]: _spelled(c) for c in mappings(obj, "status", "conditions")}
                    found[f"{resource.kind} {owner or obj['metadata']['name']}"] = _settled(conditions)
        return found


def _spelled(c: Json) -> str:
    return re.sub(r"[0-9a-f-]{36}", "<uid>", f"{c['status']} {c.get('reason', '')}: {c.get('message', '')}")


def _settled(conditions: Json) -> Json:
    """Leaves out what depends on which of two controllers came first."""
    racy = {"DeactivationTarget", "PodsReady"} if "Finished" in conditions else {"DeactivationTarget"}
    return {
        type_: words
        for type_, words in conditions.items()
        if type_ not in racy and not (type_ == "Suspended" and words.startswith("False"))
    }


def lifecycle(t: Replay) -> None:
    a = t.submit(JOBS, "a", pods=2, gpus=2)
    t.matches("create a")
    t.submit(JOBS, "b", gpus=2)
    t.matches("create b")
    t.set(a, "spec", "suspend", True)
    eventually(lambda: not t.fresh(a)["spec"]["suspend"])
    t.set(t.workload(a), "spec", "active", False)
    t.matches("set spec.active=false")
    t.set(t.workload(a), "spec", "active", True)
    t.matches("set spec.active=true")
    t.end("b-", "oom")
    t.matches("b's pod is OOMKilled")
    t.end("a-", count=2)
    t.matches("a's pods exit 0")
    t.delete(a)
    eventually(lambda: len(t.objects(WORKLOADS)) == 1)


def priority(t: Replay) -> None:
    t.submit(JOBS, "a", gpus=4, priority="normal")
    t.matches("create a")
    b = t.submit(JOBS, "b", gpus=2, priority="low")
    c = t.submit(JOBS, "c", gpus=4)
    t.matches("create c")
    t.set(t.workload(c), "spec", "priority", 500)
    t.set(b, "metadata", "labels", PRIORITY_LABEL, "high")
    t.matches("set b's priority-class label")
    t.end("b-")
    t.matches("b's pod exits 0")
    assert t.workload(c)["spec"]["priority"] == 500


def stuck(t: Replay) -> None:
    t.submit(JOBS, "huge", gpus=16)
    lost = t.submit(JOBS, "lost", queue="nope")
    t.submit(JOBS, "noclass", priority="unheard-of")
    t.submit(JOBS, "nowhere", node_selector={"rack": "none"})
    t.matches("create nowhere")
    t.set(lost, "metadata", "labels", QUEUE_LABEL, "gpu")
    t.matches("set lost's queue-name label")
    t.set(t.cluster_queue, "spec", "stopPolicy", "HoldAndDrain")
    t.matches("set stopPolicy=HoldAndDrain")
    t.set(t.cluster_queue, "spec", "stopPolicy", "None")
    t.matches("set stopPolicy=None")
    t.submit(JOBS, "slow", labels={TIME_LIMIT_LABEL: "2"})
    t.matches("create slow")


def pytorchjob(t: Replay) -> None:
    plain = t.submit(PYTORCH_JOBS, "plain", pods=3, queue="", restart="ExitCode", cleanPodPolicy="All")
    t.matches("plain's containers start")
    t.set(plain, "spec", "runPolicy", "suspend", True)
    t.matches("set runPolicy.suspend=true on plain")
    eventually(lambda: not t.objects(PODS))
    t.set(plain, "spec", "runPolicy", "suspend", False)
    t.matches("set runPolicy.suspend=false on plain")
    [first] = t.running("plain-worker-1")
    t.end("plain-worker-1", "oom")
    eventually(lambda: t.running("plain-worker-1")[0]["metadata"]["uid"] != first["metadata"]["uid"])
    t.matches("plain's worker 1 exits 137")
    t.end("plain-master")
    t.matches("plain's pods exit 0")
    eventually(lambda: not t.objects(PODS))

    t.submit(PYTORCH_JOBS, "oom", pods=3, queue="")
    t.running("oom-", 3)
    t.end("oom-worker-1", "oom")
    t.matches("oom's worker 1 is OOMKilled")
    t.running("oom-", 2)

    a = t.submit(PYTORCH_JOBS, "a", pods=3, priority="normal")
    t.matches("create a")
    t.submit(PYTORCH_JOBS, "b", pods=3, priority="normal")
    t.matches("create b")
    t.set(t.workload(a), "spec", "active", False)
    t.matches("set spec.active=false")
    t.set(t.workload(a), "spec", "active", True)
    t.matches("set spec.active=true")
    t.end("b-worker-1", "oom")
    t.matches("b's worker 1 is OOMKilled")
    urgent = t.submit(PYTORCH_JOBS, "urgent", pods=3, priority="high")
    t.matches("create urgent")
    t.delete(urgent)
    t.matches("delete the running urgent")
    t.end("a-master")
    t.matches("a's pods exit 0")

    hasty = t.submit(PYTORCH_JOBS, "hasty", pods=2, queue="", stop_seconds=30)
    t.running("hasty-", 2)
    t.set(hasty, "spec", "runPolicy", "suspend", True)
    t.matches("set runPolicy.suspend=true on hasty")
    t.set(hasty, "spec", "runPolicy", "suspend", False)
    t.matches("set runPolicy.suspend=false on hasty")


def tfjob(t: Replay) -> None:
    def submit(name: str) -> None:
        job = examples.job(TF_JOBS, t.name, name, pods=3, queue="")
        roles = job["spec"]["tfReplicaSpecs"]
        roles["PS"] = roles.pop("Chief")
        t.create(job)
        t.running(f"{name}-", 3)

    submit("plain")
    t.matches("plain's containers start")
    t.end("plain-worker-0")
    t.matches("plain's worker 0 exits 0")
    submit("oom")
    t.end("oom-worker-1", "oom")
    t.matches("oom's worker 1 is OOMKilled")


def mpijob(t: Replay) -> None:
    size = {"pods": 2, "gpus": 2, "priority": "normal"}
    a = t.submit(MPI_JOBS, "a", **size, cleanPodPolicy="Running")
    t.matches("a's containers start")
    t.submit(MPI_JOBS, "b", **size, backoffLimit=0)
    t.matches("create b")
    t.set(t.workload(a), "spec", "active", False)
    t.matches("set spec.active=false")
    t.set(t.workload(a), "spec", "active", True)
    t.matches("set spec.active=true")
    t.set(a, "metadata", "labels", PRIORITY_LABEL, "high")
    t.matches("set a's priority-class label")
    t.end("a-launcher")
    t.matches("a's launcher exits 0")
    t.end("b-launcher", "error")
    t.matches("b's second launcher exits 1")
    assert t.running("", 2) == t.running("b-worker", 2)


SCENARIOS = (lifecycle, priority, stuck, pytorchjob, tfjob, mpijob)


@pytest.fixture(scope="module")
def replays(cluster: Sandbox) -> Iterator[dict[str, Future[None]]]:
    """Scenarios mostly wait, so they run side by side."""

    def replay(scenario: Callable[[Replay], None]) -> None:
        with Replay(cluster.client, scenario.__name__) as team:
            scenario(team)

    with ThreadPoolExecutor(len(SCENARIOS)) as pool:
        yield {scenario.__name__: pool.submit(replay, scenario) for scenario in SCENARIOS}


@pytest.mark.parametrize("name", [scenario.__name__ for scenario in SCENARIOS])
def test_conditions_match_the_real_controllers(replays: dict[str, Future[None]], name: str) -> None:
    replays[name].result()
