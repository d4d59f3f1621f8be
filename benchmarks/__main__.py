import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import changes, crons, requests, seeding
from benchmarks.server import Server, serving
from jobs.cluster import Client
from jobs.cluster.discovery import identify
from jobs.queues import kueue
from sandbox.control_plane import ControlPlane


def heading(words: str) -> None:
    print(f"\n| {words} | Median | 95th percentile |\n| --- | --- | --- |")


def report(name: str, seconds: list[float]) -> None:
    median, high = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"| {name} | {median * 1000:.0f} ms | {high * 1000:.0f} ms |", flush=True)


def _schedules(client: Client, server: Server) -> None:
    made = crons.seed(client)
    heading(f"With {len(made):,} Crons as well")
    report("Slot to run, 17 slots a second (each Cron once a minute)", crons.lateness(client, made[:255], 15))
    report("Slot to run, 50 in the same second", crons.lateness(client, made[255:305], 1))
    for name, request in requests.of_schedules(server, made[0]["metadata"]["uid"]).items():
        report(name, requests.timed(request))
    report("Slot to run, all in the same second", crons.lateness(client, made, 1))


def _history(plane: ControlPlane, data_dir: Path, count: int) -> None:
    command = [sys.executable, "-m", "benchmarks.past", str(count), identify(plane.client)]
    subprocess.run(command, env=os.environ | {"RUNYARD_DATA_DIR": str(data_dir)}, check=True)
    with serving(plane.kubeconfig, data_dir) as server:
        heading(f"With {count:,} past jobs")
        for name, request in requests.of_history(server).items():
            report(name, requests.timed(request))


def main() -> None:
    parser = argparse.ArgumentParser(description="Times Runyard against a real control plane.")
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--past", type=int, default=1_000_000)
    options = parser.parse_args()
    count = options.jobs
    with (
        tempfile.TemporaryDirectory(prefix="runyard-benchmark-") as directory,
        ControlPlane(Path(directory, "cluster"), controllers=False, durable=False) as plane,
    ):
        workload = seeding.seed(plane.client, count)
        heading(f"With {count:,} queued jobs")
        report("Change to a bare watch (the floor)", changes.at_a_bare_watch(plane.client, workload))
        began = time.perf_counter()
        with serving(plane.kubeconfig, Path(directory, "data")) as server:
            start = time.perf_counter() - began
            for pages in (1, 20):
                seconds, size = changes.at_pages(plane.client, workload, server, pages)
                report(f"Change to {pages} open page{'s' * (pages > 1)}", seconds)
            for name, request in requests.catalogue(server, kueue.job_uid(workload)).items():
                report(name, requests.timed(request))
            print(f"\nLargest update: {size:,} bytes. Peak memory: {server.peak_megabytes():.0f} MB.")
            print(f"From launch to a complete first sync: {start:.1f} s.")
            _schedules(plane.client, server)
        _history(plane, Path(directory, "past"), options.past)


if __name__ == "__main__":
    main()
