"""What followers of logs cost the pages."""

import asyncio
import multiprocessing
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from websockets.asyncio.client import connect
from websockets.typing import Origin

from benchmarks import requests
from benchmarks.server import Server, serving
from jobs.formats.objects import put
from sandbox import Sandbox, examples
from sandbox.resources import JOBS
from sandbox.standins.logs import NOISE

FOLLOWERS = 50
SETTLE_SECONDS = 6


def _follow(url: str, cookie: str, uids: list[str], reads: bool) -> None:
    async def one(uid: str) -> None:
        address = f"{url.replace('http', 'ws')}/jobs/{uid}/log/"
        async with connect(
            address, origin=Origin(url), additional_headers={"Cookie": cookie}, proxy=None
        ) as socket:
            async for _ in socket:
                if reads:
                    await socket.send("more")

    async def everyone() -> None:
        await asyncio.gather(*map(one, uids))

    asyncio.run(everyone())


@contextmanager
def _following(server: Server, uids: list[str], reads: bool) -> Iterator[None]:
    """From another process, so that reading does not delay the timed requests."""
    process = multiprocessing.get_context("spawn").Process(
        target=_follow, args=(server.url, server.cookie, uids, reads)
    )
    process.start()
    try:
        time.sleep(SETTLE_SECONDS)
        yield
        if uids and not process.is_alive():
            raise RuntimeError("The followers were cut off")
    finally:
        process.terminate()


def _start(sandbox: Sandbox, name: str, noise: str = "") -> str:
    job = examples.job(JOBS, "nlp", name, gpus=0, queue="")
    job["metadata"]["labels"] = {}
    job["spec"]["suspend"] = False
    job["spec"]["template"]["spec"]["containers"][0]["resources"] = {}
    put(job, ("spec", "template", "metadata", "annotations", NOISE), noise)
    return str(sandbox.client.create(JOBS, job).object["metadata"]["uid"])


def main() -> None:
    with (
        tempfile.TemporaryDirectory(prefix="runyard-benchmark-") as directory,
        Sandbox(Path(directory, "cluster"), demo=False, durable=False) as sandbox,
        serving(sandbox.kubeconfig, os.environ | {"RUNYARD_DATA_DIR": f"{directory}/data"}) as server,
    ):
        calm = [_start(sandbox, f"calm-{number}") for number in range(FOLLOWERS)]
        flood, endless = ([_start(sandbox, noise, noise)] * FOLLOWERS for noise in ("flood", "endless-line"))
        while len(server.request("/api/v1/jobs/?state=Running&limit=500").json()["results"]) < FOLLOWERS + 2:
            time.sleep(0.5)
        cases = {
            "None": ([], True),
            "50, each of another job": (calm, True),
            "50, of one endless line": (endless, True),
            "50, of a flood, who have stopped reading": (flood, False),
            "50, of a flood": (flood, True),
            "None, afterwards": ([], True),
        }
        print("| Followers | Jobs page, median | 95th percentile | Peak memory |\n| --- | --- | --- | --- |")
        for name, (uids, reads) in cases.items():
            with _following(server, uids, reads):
                ms = [
                    each * 1000
                    for _ in range(5)
                    for each in requests.timed(partial(server.request, "/jobs/"))
                ]
            figures = (
                f"{median(ms):.0f} ms | {quantiles(ms, n=20)[-1]:.0f} ms | {server.peak_megabytes():.0f} MB"
            )
            print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
