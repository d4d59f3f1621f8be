"""Jobs that live through given hours, as the mirror would see them."""

import copy
from datetime import UTC, datetime, timedelta

import pytest

from tests import builders as make

START = datetime(2026, 3, 10, 22, tzinfo=UTC)


def stamp(hours):
    return f"{START + timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}"


def holds(type_, hours, reason="", status="True"):
    return {"type": type_, "status": status, "reason": reason, "lastTransitionTime": stamp(hours)}


def crashed(of, name, hours, reason="OOMKilled", code=137):
    ended = {"exitCode": code, "reason": reason, "startedAt": stamp(1), "finishedAt": stamp(hours)}
    return make.pod(of, name, "Failed", containerStatuses=[{"name": "train", "state": {"terminated": ended}}])


class Run:
    def __init__(self, feed, clock, name="train", **options):
        self.feed, self.clock = feed, clock
        self.job = make.stored(
            make.job(name, queue="gpu", suspend=True, gpus=8, **options), creationTimestamp=stamp(0)
        )
        self.job["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"] = "2500m"
        self.workload = make.workload(self.job, creationTimestamp=stamp(0))
        self._send(0, self.workload, self.job)

    def start(self, hours):
        admission = {"clusterQueue": "speech", "podSetAssignments": [{"flavors": {"nvidia.com/gpu": "a100"}}]}
        self.workload["status"] = {"admission": admission, "conditions": [holds("Admitted", hours)]}
        self.job["spec"]["suspend"], self.job["status"] = False, {"active": 1, "ready": 1}
        running = [{"name": "train", "state": {"running": {"startedAt": stamp(hours)}}}]
        self.pod = make.pod(self.job, f"pod-{hours}", containerStatuses=running)
        self._send(hours, self.workload, self.pod, self.job)
        return self

    def preempt(self, hours, job_first=False):
        self.workload["status"] = {"conditions": [holds("Evicted", hours, "Preempted")]}
        self.job["spec"]["suspend"], self.job["status"] = True, {}
        self._send(hours, *[self.workload, self.job][:: -1 if job_first else 1])
        self.feed(self.pod, deleted=True)
        return self

    def finish(self, hours, outcome="Complete"):
        self.job["status"] = {"conditions": [holds(outcome, hours)]}
        self._send(hours, self.job)
        return self

    def _send(self, hours, *objects):
        self.clock.now = START + timedelta(hours=hours)
        for each in objects:
            self.feed(copy.deepcopy(each))

    @property
    def row(self):
        return self.feed.job(self.job)


@pytest.fixture
def clock(people, monkeypatch):
    class Clock:
        now = START

    monkeypatch.setattr("django.utils.timezone.now", lambda: Clock.now)
    return Clock


@pytest.fixture
def run(feed, clock):
    return lambda *arguments, **options: Run(feed, clock, *arguments, **options)
