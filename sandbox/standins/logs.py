"""Plausible training logs. They are computed from a pod's status, so nothing is stored."""

import math
import random
import time
from collections.abc import Callable, Iterator, Mapping

from jobs.formats.objects import Json, integer, mapping, mappings, text
from jobs.kinds.resources import gpus_in, pod_requests
from sandbox.standins.status import seconds, stamp

STEP_SECONDS = 2
KEPT_STEPS = 5000  # As if older lines had been rotated away.

Line = tuple[float, str]


class NoLog(Exception):
    """The message is the one that a kubelet gives."""


def stream(fetch_pod: Callable[[], Json], container: str, query: Mapping[str, str]) -> Iterator[bytes]:
    """Chunks of the log. The first comes at once, even if empty, or raises NoLog."""
    pod = fetch_pod()
    run = _run_of(pod, container, previous=query.get("previous") == "true")
    lines = _lines(pod, run)
    tail = lines[max(0, len(lines) - int(query.get("tailLines", len(lines)))) :]
    room = int(query.get("limitBytes", 1 << 62))
    while True:
        stamped = query.get("timestamps") == "true"
        chunk = "".join(f"{stamp(at)} {line}\n" if stamped else f"{line}\n" for at, line in tail).encode()[
            :room
        ]
        yield chunk
        room -= len(chunk)
        if query.get("follow") != "true" or "finishedAt" in run or not room:
            return
        time.sleep(STEP_SECONDS / 2)
        pod, seen, started = fetch_pod(), set(lines), run["startedAt"]
        run = _run_of(pod, container, previous=False)
        if run["startedAt"] != started:
            return
        lines = _lines(pod, run)
        tail = [line for line in lines if line not in seen]


def _run_of(pod: Json, container: str, *, previous: bool) -> Json:
    statuses = mappings(pod, "status", "containerStatuses") + mappings(pod, "status", "initContainerStatuses")
    status = next((item for item in statuses if item["name"] == container), {})
    current = mapping(status, "state", "running") or mapping(status, "state", "terminated")
    last = mapping(status, "lastState", "terminated")
    where = f'container "{container}" in pod "{text(pod, "metadata", "name")}"'
    if previous and not last:
        raise NoLog(f"previous terminated {where} not found")
    run = last if previous else current or last
    if not run.get("startedAt"):
        reason = text(status, "state", "waiting", "reason")
        why = "trying and failing to pull image" if reason == "ImagePullBackOff" else "ContainerCreating"
        raise NoLog(f"{where} is waiting to start: {why}")
    return run


def _lines(pod: Json, run: Json) -> list[Line]:
    start, end = seconds(run, "startedAt"), seconds(run, "finishedAt")
    steps = int(((end or time.time()) - start) / STEP_SECONDS)
    gpus = gpus_in(pod_requests(mapping(pod, "spec")))
    opening = [
        "[sandbox] This log is simulated. No command was run.",
        f"Using {gpus} x NVIDIA A100-SXM4-80GB" if gpus else "No GPU found, using the CPU",
        "Loaded 1,281,167 training examples from 512 shards",
    ]
    lines = [(start, line) for line in opening if steps <= KEPT_STEPS]
    for step in range(max(0, steps - KEPT_STEPS) + 1, steps + 1):
        lines.append((start + step * STEP_SECONDS, _progress(text(pod, "metadata", "uid"), step)))
    return lines + [(end, line) for line in (_closing(run) if end else [])]


def _progress(seed: str, step: int) -> str:
    noise = random.Random(f"{seed}/{step}")
    loss = (0.4 + 6 / math.sqrt(1 + step / 4)) * noise.uniform(0.97, 1.03)
    rate = 3e-4 * min(step / 10, math.sqrt(10 / step))
    return f"step {step * 50:>6} | loss {loss:.4f} | lr {rate:.2e} | {noise.gauss(1850, 40):.0f} samples/s"


def _closing(run: Json) -> list[str]:
    code = integer(run, "exitCode")
    if code == 0:
        return ["Saved the final checkpoint to /checkpoints/final", "Done"]
    if code == 1:
        return [
            "Traceback (most recent call last):",
            '  File "/workspace/train.py", line 212, in train_step',
            "    check_finite(loss)",
            "FloatingPointError: the loss is NaN",
        ]
    # A process that is killed has no last words.
    return ["Received SIGTERM, stopping"] if code == 143 else []
