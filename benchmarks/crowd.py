"""Many people with different views open, while jobs change all the time."""

import asyncio
import random
import re
import ssl
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import aiohttp
import uvloop

from benchmarks import seeding
from benchmarks.server import Server
from jobs.formats.objects import Json
from jobs.queues import kueue
from sandbox.control_plane import ControlPlane
from sandbox.resources import JOBS, WORKLOADS
from sandbox.standins.store import key_of

VIEWERS, CHANGES_A_SECOND, SECONDS = 500, 200, 20
VIEWS = [
    *(f"/jobs/?owner=robot-{number}" for number in range(1, 17)),
    *(f"/jobs/?search={word}" for word in ("llama", "resnet", "whisper", "bert", "clip", "distill")),
    *(
        f"/jobs/?namespace={name}&kind={kind}"
        for name in ("nlp", "vision", "speech")
        for kind in ("", "Job", "TFJob", "PyTorchJob")
    ),
    *(
        f"/jobs/?ordering={sign}{field}"
        for sign in ("", "-")
        for field in ("name", "gpus", "owner", "kind", "created_at")
    ),
    *("/jobs/", "/jobs/?state=active", "/jobs/?state=queued", "/jobs/?state=suspended", "/queues/", "/"),
]
_ROW = re.compile(r'class=\\"state \w+\\">(\w+)<.{0,40}?/jobs/([\w-]+)/')
_SIGN_IN = """
from django.test import Client
group = Group.objects.create(name="crowd")
Grant.objects.create(group=group, role="operator", namespace="*")
for number in range({count}):
    user, client = User.objects.create(username=f"viewer-{{number}}"), Client()
    user.groups.add(group)
    client.force_login(user)
    print("cookie", client.cookies.output(attrs=["none"], header=""))
"""


@dataclass
class Crowd:
    changes: list[float] = field(default_factory=list)  # To each page that was showing the job.
    arrivals: list[float] = field(default_factory=list)  # Of a new job on each page of the newest.
    rate: float = 0
    sizes: list[int] = field(default_factory=list)
    _sent: dict[str, tuple[float, str]] = field(default_factory=dict)  # By job, when and to which state.
    _created: dict[str, float] = field(default_factory=dict)

    async def watch(self, socket: aiohttp.ClientWebSocketResponse[bool], url: str) -> None:
        shown: dict[str, str] = {}
        async for message in socket:
            now = time.perf_counter()
            if self._sent and len(message.data) > 2:
                self.sizes.append(len(message.data))
            for state, uid in _ROW.findall(message.data):
                began, wanted = self._sent.get(uid, (0, ""))
                # A row that had left a list of one state comes back as a new one.
                if state == wanted and shown.get(uid, state) != state:
                    self.changes.append(now - began)
                if uid not in shown and uid in self._created and url == "/jobs/":
                    self.arrivals.append(now - self._created[uid])
                shown[uid] = state

    async def churn(self, cluster: aiohttp.ClientSession, workloads: list[Json]) -> None:
        async def toggle(workload: Json, timed: bool = True) -> None:
            active = workload["spec"]["active"] = not workload["spec"]["active"]
            if timed:
                self._sent[kueue.job_uid(workload)] = time.perf_counter(), "Queued" if active else "Suspended"
            patch = {"Content-Type": "application/merge-patch+json"}
            async with cluster.patch(
                WORKLOADS.path(*key_of(workload)), json=kueue.activation(active), headers=patch
            ) as reply:
                await reply.read()

        async def create(index: int) -> None:
            job, began = seeding.job(index, JOBS)[1], time.perf_counter()
            async with cluster.post(JOBS.path(job["metadata"]["namespace"]), json=job) as reply:
                self._created[(await reply.json())["metadata"]["uid"]] = began

        random.Random(8).shuffle(workloads)
        began, count = time.perf_counter(), CHANGES_A_SECOND * SECONDS
        async with asyncio.TaskGroup() as writes:
            for index in range(count):
                await asyncio.sleep(began + index / CHANGES_A_SECOND - time.perf_counter())
                writes.create_task(toggle(workloads[index % len(workloads)]))
                if index % CHANGES_A_SECOND == 0:
                    writes.create_task(create(10**6 + index))
        self.rate = count / (time.perf_counter() - began)
        await asyncio.sleep(3)
        self._sent.clear()
        for workload in workloads:
            if not workload["spec"]["active"]:
                await toggle(workload, timed=False)


def measure(plane: ControlPlane, server: Server) -> Crowd:
    cookies = re.findall(r"cookie\s+(\S+)", server.command("shell", "-c", _SIGN_IN.format(count=VIEWERS)))
    crowd, workloads = Crowd(), plane.client.objects(WORKLOADS)

    async def run() -> None:
        async with AsyncExitStack() as opened:
            tls = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=plane.ca_file), limit=32)
            token = {"Authorization": f"Bearer {plane.token}"}
            cluster = await opened.enter_async_context(
                aiohttp.ClientSession(plane.url, connector=tls, headers=token, raise_for_status=True)
            )
            pages = await opened.enter_async_context(
                aiohttp.ClientSession(server.url, connector=aiohttp.TCPConnector(limit=0))
            )
            for number, cookie in enumerate(cookies):
                socket = await pages.ws_connect("/live/", origin=server.url, headers={"Cookie": cookie})
                await socket.send_json({"url": (url := VIEWS[number % len(VIEWS)])})
                opened.callback(asyncio.create_task(crowd.watch(socket, url)).cancel)
            await asyncio.sleep(5)
            await crowd.churn(cluster, workloads)

    uvloop.run(run())
    return crowd
