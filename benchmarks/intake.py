"""How fast the mirror takes objects in, and what it costs when nothing happens."""

import os
import signal
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from benchmarks.server import Server
from jobs.cluster import Client
from jobs.cluster.resource import PODS
from jobs.formats.objects import Json, nest
from sandbox.resources import JOBS, MPI_JOBS, PYTORCH_JOBS, TF_JOBS, WORKLOADS
from sandbox.standins.store import key_of

_PATIENCE_SECONDS = 120
_SUSPENDED = "SELECT COALESCE(SUM(jobs), 0) FROM jobs_tally WHERE state = 'Suspended'"
_SHARED_COMMITS = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text"
_LOCAL_COMMITS = "PRAGMA data_version"  # It counts as one those that fall between two readings.


@dataclass(frozen=True)
class Intake:
    per_second: float
    bare_per_second: float  # The floor: the same events to a watch that only counts them.
    per_cpu_second: float  # Of the server's own process, which a busy machine disturbs less.


@dataclass(frozen=True)
class Idle:
    share_of_a_core: float
    commits_per_minute: float


def raw_list(client: Client) -> tuple[float, int]:
    """The floor of a first sync: the seconds to list and parse the seeded objects, and how many there are."""
    began, kinds = time.perf_counter(), (WORKLOADS, PODS, JOBS, PYTORCH_JOBS, TF_JOBS, MPI_JOBS)
    count = sum(len(items) for resource in kinds for items, _ in client.pages(resource))
    return time.perf_counter() - began, count


def sustained(client: Client, server: Server, events: int = 4000) -> Intake:
    """Watch events a second, each of which moves a job to another state.

    The API server cannot take writes as fast as the mirror reads them. So the server is paused with SIGSTOP
    while Workloads are deactivated, and is timed from SIGCONT until its tallies show them all as Suspended.
    It must be the only process, or another would take over. The Workloads are activated again afterwards.
    """
    workloads = client.objects(WORKLOADS)[:events]
    _, version = next(client.pages(WORKLOADS))
    with _database(server) as ask:
        before = ask(_SUSPENDED)
        os.kill(server.pid, signal.SIGSTOP)
        try:
            _set_active(client, workloads, False)
            began, cpu = time.perf_counter(), cpu_seconds(server)
        finally:
            os.kill(server.pid, signal.SIGCONT)
        _await_suspended(ask, before + len(workloads))
        seconds, cpu = time.perf_counter() - began, cpu_seconds(server) - cpu
        bare = _bare_watch_seconds(client, version, len(workloads))
        _set_active(client, workloads, True)
        _await_suspended(ask, before)
    return Intake(len(workloads) / seconds, len(workloads) / bare, len(workloads) / cpu)


def idle(server: Server, seconds: float = 30) -> Idle:
    """With no page open and nothing changing."""
    time.sleep(5)  # What came before is still settling.
    commits = _SHARED_COMMITS if _database_url(server) else _LOCAL_COMMITS
    with _database(server) as ask:
        began, cpu, first = time.perf_counter(), cpu_seconds(server), ask(commits)
        while time.perf_counter() - began < seconds:
            time.sleep(0.02)
            ask(commits)
        return Idle((cpu_seconds(server) - cpu) / seconds, (ask(commits) - first) * 60 / seconds)


def await_rest(server: Server) -> None:
    """Until it uses under a tenth of a core."""
    deadline, before = time.monotonic() + _PATIENCE_SECONDS, -1.0
    while (used := cpu_seconds(server)) - before > 0.1 and time.monotonic() < deadline:
        before = used
        time.sleep(1)


def cpu_seconds(server: Server) -> float:
    user, system = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _bare_watch_seconds(client: Client, version: str, events: int) -> float:
    began = time.perf_counter()
    with client.open(
        "GET", WORKLOADS.path(), query={"watch": "true", "resourceVersion": version}
    ) as response:
        while events > 0:
            if not (chunk := response.read1(1 << 16)):
                raise RuntimeError("The API server no longer has those events.")
            events -= chunk.count(b"\n")
        return time.perf_counter() - began


def _set_active(client: Client, workloads: list[Json], active: bool) -> None:
    def patch(workload: Json) -> None:
        client.patch(
            WORKLOADS, *key_of(workload), workload["metadata"]["uid"], nest(("spec", "active"), active)
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(patch, workloads))


def _await_suspended(ask: Callable[[str], int], count: int) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (shown := ask(_SUSPENDED)) != count:
        if time.monotonic() > deadline:
            raise TimeoutError(f"{shown} jobs are suspended, and {count} should be.")
        time.sleep(0.02)


def _database_url(server: Server) -> str:
    return (server.env or os.environ).get("RUNYARD_DATABASE_URL", "")


@contextmanager
def _database(server: Server) -> Iterator[Callable[[str], int]]:
    """Asks for one number directly, since asking the server would add to what is measured."""
    if url := _database_url(server):
        with psycopg.connect(url, autocommit=True) as shared:
            yield lambda query: int(shared.execute(query).fetchall()[0][0])
    else:
        path = Path((server.env or os.environ)["RUNYARD_DATA_DIR"], "runyard.sqlite3")
        with closing(sqlite3.connect(path)) as local:
            yield lambda query: int(local.execute(query).fetchall()[0][0])
