"""Steady change in a cluster that has no controllers, so that what is true there is known exactly."""

import random
import threading
import time
from collections import defaultdict
from datetime import UTC, datetime

from jobs.cluster import ClusterError
from jobs.formats.objects import condition
from jobs.schedules.plan import stamp
from sandbox.resources import CRONS, JOBS
from tests import builders as make


def state_of(job):
    for type_, state in (("Complete", "Succeeded"), ("Failed", "Failed")):
        if condition(job, type_):
            return state
    return "Suspended" if job["spec"].get("suspend") else "Pending"


class Churn:
    def __init__(self, client, seed, cron=None):
        self._cron, self._slot = cron, 0
        self._client, self._chance = client, random.Random(seed)
        self.states = defaultdict(list)  # By UID, in order.
        self.pause = threading.Lock()
        self._live, self._stopping = {}, threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        self._thread.join()

    def _run(self):
        while not self._stopping.wait(0.05):
            with self.pause:
                self.step()

    def step(self):
        try:
            if self._cron and (slot := int(time.time()) // 2 * 2) != self._slot:
                # An hourly Cron, made to fall due every two seconds.
                self._slot, status = slot, {"settledUntil": stamp(datetime.fromtimestamp(slot - 3600, UTC))}
                self._client.patch(
                    CRONS,
                    "speech",
                    self._cron["metadata"]["name"],
                    make.uid(self._cron),
                    {"status": status},
                    "status",
                )
            if len(self._live) < 12:
                name = f"churn-{self._chance.getrandbits(40):x}"
                self._note(self._client.create(JOBS, make.job(name)).object)
            else:
                self._change(self._chance.choice(list(self._live.values())))
        except ClusterError:
            pass  # The API server is restarting.

    def _change(self, job):
        where, roll = ("speech", job["metadata"]["name"], make.uid(job)), self._chance.random()
        if state_of(job) in ("Succeeded", "Failed") or roll < 0.03:
            del self._live[make.uid(job)]
            self._client.delete(JOBS, *where)
        elif roll < 0.9 or job["spec"]["suspend"]:
            self._note(self._client.patch(JOBS, *where, {"spec": {"suspend": not job["spec"]["suspend"]}}))
        else:
            now = stamp(datetime.now(UTC))
            types = self._chance.choice((("SuccessCriteriaMet", "Complete"), ("FailureTarget", "Failed")))
            status = {
                "startTime": now,
                "conditions": [{"type": each, "status": "True", "lastTransitionTime": now} for each in types],
            }
            status |= {"completionTime": now} if "Complete" in types else {}
            self._note(self._client.patch(JOBS, *where, {"status": status}, "status"))

    def _note(self, job):
        self._live[make.uid(job)] = job
        self.states[make.uid(job)].append(state_of(job))
