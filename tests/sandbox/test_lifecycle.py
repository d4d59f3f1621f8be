import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock, create_autospec, patch

import pytest

from jobs.cluster import Client
from jobs.cluster.resource import PODS
from jobs.formats.objects import Json, condition
from sandbox import Sandbox, SandboxError, examples
from sandbox.resources import CRON_JOBS, CRONS, JOBS, PYTORCH_JOBS, TRAINING_JOBS, WORKLOADS
from sandbox.standins import demo
from sandbox.standins.store import Store
from tests.sandbox.team import eventually

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")


def processes_in(directory: Path) -> dict[int, str]:
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == directory:
                found[int(process.name)] = (process / "cmdline").read_text()
        except OSError:
            continue
    return found


def seeded(client: Client) -> dict[str, Json]:
    names = {example["metadata"]["name"] for example in examples.seed()}
    objects = [
        obj for resource in (JOBS, CRON_JOBS, CRONS, *TRAINING_JOBS) for obj in client.objects(resource)
    ]
    return {obj["metadata"]["name"]: obj for obj in objects if obj["metadata"]["name"] in names}


def shows_every_state(client: Client) -> bool:
    everything = str(client.objects(PODS) + client.objects(WORKLOADS))
    for words in (
        "'phase': 'Running'",
        "'phase': 'Succeeded'",
        "OOMKilled",
        "ImagePullBackOff",
        "Unschedulable",
        "insufficient unused quota",
        "> maximum capacity",
        "The workload is deactivated",
    ):
        assert words in everything
    return True


def test_the_demo_is_seeded_once_and_survives_a_restart(tmp_path: Path) -> None:
    with Sandbox(tmp_path, durable=False) as first:
        client = first.client
        jobs = seeded(client)
        assert len(jobs) == len(examples.seed())
        assert all(job["metadata"]["annotations"]["runyard/owner"] for job in jobs.values())
        client.create(JOBS, examples.job(JOBS, "speech", "newcomer", gpus=4, priority=""))
        eventually(lambda: shows_every_state(client))
        eventually(lambda: client.get(JOBS, "speech", "newcomer")["status"].get("ready"))
        client.delete(JOBS, "speech", "wer-eval", jobs.pop("wer-eval")["metadata"]["uid"])
        with pytest.raises(SandboxError, match="already running"), Sandbox(tmp_path):
            pass
    eventually(lambda: not processes_in(tmp_path), seconds=2)  # Each watcher shell follows its program.

    with Sandbox(tmp_path, durable=False) as second:
        client = second.client
        uids = {name: job["metadata"]["uid"] for name, job in seeded(client).items()}
        assert uids == {name: job["metadata"]["uid"] for name, job in jobs.items()}
        assert client.log_end(
            "nlp", "llama-8b-sft-master-0", {"container": "pytorch", "tailLines": 1}, 9999
        ).startswith("step")
        client.create(PYTORCH_JOBS, examples.job(PYTORCH_JOBS, "speech", "after", run_seconds=0))
        eventually(lambda: condition(client.get(PYTORCH_JOBS, "speech", "after"), "Succeeded"))


def test_trials_stop_piling_up_when_none_finishes() -> None:
    made: list[Json] = []
    store = create_autospec(Store, instance=True)
    store.all.side_effect = lambda resource: [job for job in made if job["kind"] == resource.kind]
    store.create.side_effect = made.append
    now = 0.0
    for _ in range(100):
        with patch.object(demo, "time", Mock(time=Mock(return_value=now))):
            now = demo.submit_trial(store)
    assert len(made) == demo.MAX_TRIALS
    assert "speech" not in {job["metadata"]["namespace"] for job in made}


@needs_proc
def test_a_dead_process_is_reported_and_none_outlives_a_killed_parent(tmp_path: Path) -> None:
    program = """
import pathlib, sys, time, sandbox
with sandbox.Sandbox(pathlib.Path(sys.argv[1]), demo=False, durable=False) as running:
    print("up", flush=True)
    time.sleep(600)
"""
    root = Path(__file__).parents[2]
    with subprocess.Popen(
        [sys.executable, "-c", program, tmp_path], cwd=root, stdout=subprocess.PIPE
    ) as parent:
        try:
            assert parent.stdout.readline() == b"up\n"
            assert any("sandbox.standins" in command for command in processes_in(tmp_path).values())
        finally:
            parent.kill()
    eventually(lambda: not processes_in(tmp_path), seconds=5)

    with Sandbox(tmp_path, demo=False, durable=False) as recovered:
        [standins] = [pid for pid, line in processes_in(tmp_path).items() if line.startswith(sys.executable)]
        os.kill(standins, signal.SIGKILL)
        eventually(lambda: standins not in processes_in(tmp_path))
        with pytest.raises(SandboxError, match="stand-ins' process exited"):
            eventually(recovered.check, seconds=5)
