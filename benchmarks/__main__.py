import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from benchmarks import browser, changes, crons, crowd, intake, lists, peer, requests, seeding
from benchmarks.report import Table, percentile
from benchmarks.server import Server, serving
from jobs.cluster.discovery import identify
from jobs.formats.objects import Json
from jobs.queues import kueue
from sandbox.control_plane import ControlPlane

PARTS = ("changes", "crowd", "requests", "intake", "schedules", "growth", "past")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Times Runyard against a real control plane.")
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--past", type=int, nargs="+", default=[100_000, 1_000_000], metavar="JOBS")
    parser.add_argument("--seed", type=int, default=41, help="of the lists that are drawn at random")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--postgresql", default="", metavar="URL", help="where it may create and drop databases"
    )
    parser.add_argument("--redis", default="", metavar="URL")
    parser.add_argument(
        "--kueueviz", default="", metavar="URL", help="of a backend that you start when told to"
    )
    return parser.parse_args()


@contextmanager
def _storage(options: argparse.Namespace) -> Iterator[dict[str, str]]:
    """The variables for a Runyard that starts with nothing."""
    with tempfile.TemporaryDirectory(prefix="runyard-benchmark-") as directory:
        ambient = {name: value for name, value in os.environ.items() if not name.startswith("RUNYARD_")}
        env = ambient | {"RUNYARD_DATA_DIR": directory, "RUNYARD_REDIS_URL": options.redis}
        if not options.postgresql:
            yield env
            return
        name = f"runyard_benchmark_{uuid.uuid4().hex}"
        with psycopg.connect(options.postgresql, autocommit=True) as server:
            server.execute(f"CREATE DATABASE {name}")
            try:
                yield env | {
                    "RUNYARD_DATABASE_URL": urlsplit(options.postgresql)._replace(path=f"/{name}").geturl()
                }
            finally:
                server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _changes(plane: ControlPlane, server: Server, workload: Json, options: argparse.Namespace) -> None:
    changes.toggle(plane.client, workload, 1)  # An earlier part may have left it suspended.
    table = Table("From a change", "a bare watch", changes.at_a_bare_watch(plane.client, workload))
    sizes = {}
    for pages in (1, 20):
        seconds, sizes["Runyard"] = changes.at_pages(plane.client, workload, server, pages)
        table.row(f"To {pages} open page{'s' * (pages > 1)}", seconds)
    if "crowd" in options.only:
        found = crowd.measure(plane, server)
        table.row(
            f"To the pages that show it, of {crowd.VIEWERS}, at {found.rate:.0f} changes a second",
            found.changes,
        )
        table.row("A new job to the top of the list, meanwhile", found.arrivals)
    if options.kueueviz:
        print(
            f"Start KueueViz at {options.kueueviz} with KUBECONFIG={plane.kubeconfig}",
            file=sys.stderr,
            flush=True,
        )
        for viewers in (1, 20):
            seconds, sizes["KueueViz"] = peer.at_kueueviz(plane.client, workload, options.kueueviz, viewers)
            table.row(f"To {viewers} viewer{'s' * (viewers > 1)} of KueueViz", seconds)
    print("\nBytes for a change:", ", ".join(f"{size:,} from {name}" for name, size in sizes.items()))
    if "crowd" in options.only:
        print(f"In the crowd: {percentile(found.changes, 99) * 1000:.0f} ms at the 99th percentile,", end=" ")
        print(f"and {statistics.median(found.sizes):,.0f} bytes in the median message.")
    print(f"Peak memory: {server.peak_megabytes():.0f} MB.")


def _requests(server: Server, workload: Json) -> None:
    table = _table("With those jobs", server)
    table.requests(requests.catalogue(server, kueue.job_uid(workload)))
    seconds, size = browser.cold_load(server)
    table.row(f"Jobs page usable in Chromium, cold cache, {size / 1000:.0f} KB", seconds)


def _first_sync(plane: ControlPlane, server: Server) -> None:
    floor, count = intake.raw_list(plane.client)
    table = Table(f"First sync of {count:,} objects", "a raw list", [floor])
    table.row("From listening to ready", [server.sync_seconds])
    table.row("Jobs page meanwhile", server.pages_during_sync)
    print(f"\nPeak memory: {server.peak_megabytes():.0f} MB.")


def _intake(plane: ControlPlane, server: Server) -> None:
    _first_sync(plane, server)
    rate, rest = intake.sustained(plane.client, server), intake.idle(server, 20)
    print(f"\nSustained intake: {rate.per_second:,.0f} events a second.", end=" ")
    print(f"A bare watch gets {rate.bare_per_second:,.0f}.")
    print(f"Idle: {rest.share_of_a_core:.1%} of a core, and {rest.commits_per_minute:.0f} commits a minute.")


def _schedules(plane: ControlPlane, server: Server) -> None:
    table = _table(f"With {crons.COUNT:,} Crons as well", server)
    made = crons.seed(plane.client)
    table.row("Slot to run, 17 slots a second", crons.lateness(plane.client, made[:255], 15))
    table.row("Slot to run, 50 in the same second", crons.lateness(plane.client, made[255:305], 1))
    intake.await_rest(server)  # It is still writing the status of those that have run.
    table.requests(requests.of_schedules(server, made[0]["metadata"]["uid"]))
    table.row("Slot to run, all in the same second", crons.lateness(plane.client, made, 1))


def _growth(plane: ControlPlane, env: dict[str, str], count: int) -> None:
    workload = seeding.seed(plane.client, count)
    with serving(plane.kubeconfig, env) as server:
        _first_sync(plane, server)
        table = _table(f"With {count:,} queued jobs", server)
        table.row("From a change to 1 open page", changes.at_pages(plane.client, workload, server, 1)[0])
        table.requests({"Jobs page": partial(server.request, "/jobs/")})


def _past(plane: ControlPlane, env: dict[str, str], count: int, seed: int) -> None:
    subprocess.run(
        [sys.executable, "-m", "benchmarks.past", str(count), identify(plane.client)], env=env, check=True
    )
    with serving(plane.kubeconfig, env) as server:
        table = _table(f"With {count:,} past jobs", server)
        for name, drawn in lists.at_random(seed).items():
            seconds = [requests.once(partial(server.request, each)) for each in drawn]
            table.row(f"{name} (the slowest of {len(drawn)} took {max(seconds) * 1000:,.0f} ms)", seconds)
            if drawn[0].startswith("/jobs/"):
                table.row("Its counts, over the socket", lists.until_counted(server, drawn[:60]))
        table.requests(lists.catalogue(server) | requests.of_history(server))
        print(f"\nPeak memory: {server.peak_megabytes():.0f} MB.")


def _table(title: str, server: Server) -> Table:
    return Table(title, "`/healthz`", requests.timed(lambda: server.request("/healthz")))


@contextmanager
def _cluster() -> Iterator[ControlPlane]:
    with (
        tempfile.TemporaryDirectory(prefix="runyard-benchmark-") as directory,
        ControlPlane(Path(directory), controllers=False, durable=False) as plane,
    ):
        yield plane


def main() -> None:
    options = _options()
    parts = set(options.only)
    if parts - {"growth", "past"}:
        with _cluster() as plane, _storage(options) as env:
            workload = seeding.seed(plane.client, options.jobs)
            with serving(plane.kubeconfig, env) as server:
                if "intake" in parts:
                    _intake(plane, server)
                if "requests" in parts:
                    _requests(server, workload)
                if parts & {"changes", "crowd"}:
                    _changes(plane, server, workload, options)
                if "schedules" in parts:
                    _schedules(plane, server)
    if "growth" in parts:
        with _cluster() as plane, _storage(options) as env:
            _growth(plane, env, 10 * options.jobs)
    for count in options.past if "past" in parts else ():
        with _cluster() as plane, _storage(options) as env:
            _past(plane, env, count, options.seed)


if __name__ == "__main__":
    main()
