"""Plausible training logs. They are computed from a pod's status, so nothing is stored."""

import math
import random
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import repeat

from jobs.formats.objects import Json, annotation, integer, mapping, mappings, text
from jobs.kinds.resources import gpus_in, pod_requests
from sandbox.standins.status import seconds

STEP_SECONDS = 2
KEPT_STEPS = 5000  # As if older lines had been rotated away.
EVALUATION_SECONDS = 6
NOISE = "sandbox.runyard/noise"  # A follower gets a "flood" of lines, or one "endless-line".

Line = tuple[float, str]


class NoLog(Exception):
    """The message is the one that a kubelet gives."""


def stream(fetch_pod: Callable[[], Json], container: str, query: Mapping[str, str]) -> Iterator[bytes]:
    """Chunks of the log. The first comes at once, even if empty, or raises NoLog."""
    pod = fetch_pod()
    run = _run_of(pod, container, previous=query.get("previous") == "true")
    room = int(query.get("limitBytes", 1 << 62))
    for printed in _printed(fetch_pod, pod, container, run, query):
        chunk = printed.encode()[:room]
        yield chunk
        if not (room := room - len(chunk)):
            return


def _printed(
    fetch_pod: Callable[[], Json], pod: Json, container: str, run: Json, query: Mapping[str, str]
) -> Iterator[str]:
    def written(lines: list[Line]) -> str:
        return "".join(
            f"{_stamp(at)} {line}" if query.get("timestamps") == "true" else line for at, line in lines
        )

    since = seconds(dict(query), "sinceTime")
    lines = _lines(pod, run, since)
    yield written(lines[max(0, len(lines) - int(query.get("tailLines", len(lines)))) :])
    while query.get("follow") == "true" and "finishedAt" not in run:
        if (noise := annotation(pod, NOISE)) == "endless-line":
            yield from repeat("x" * 65536, 100)
        elif noise == "flood":
            yield from (written([(time.time(), f"{_progress('', 1)}\n")]) * 1000 for _ in range(100))
        else:
            time.sleep(STEP_SECONDS / 2)
        pod, started = fetch_pod(), run["startedAt"]
        run = _run_of(pod, container, previous=False)
        if run["startedAt"] != started:
            run = _run_of(pod, container, previous=True)
        last = lines[-1:]
        lines = _lines(pod, run, last[0][0] if last else since)
        if not noise:
            yield written(lines)[len(written(last)) :]  # The last line may have grown.


def _stamp(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%S.%f}000Z"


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


def _lines(pod: Json, run: Json, since: float) -> list[Line]:
    """Each with a time of its own, and its newline unless it is still being drawn."""
    start, end = seconds(run, "startedAt"), seconds(run, "finishedAt")
    elapsed = int((end or time.time()) - start)
    steps = elapsed // STEP_SECONDS
    gpus = gpus_in(pod_requests(mapping(pod, "spec")))
    opening = [
        "[sandbox] This log is simulated. No command was run.",
        f"Using \x1b[1m{gpus} x NVIDIA A100-SXM4-80GB\x1b[0m" if gpus else "No GPU found, using the CPU",
        "\x1b[33mWARNING\x1b[0m The tokenizer has no <pad> token, so </s> is used",
        "Loaded \x1b[36m1,281,167\x1b[0m training examples from 512 shards",
    ]
    lines = _in_turn(start + 0.002, opening if steps <= KEPT_STEPS else [])
    for step in range(max(1, steps - KEPT_STEPS + 1, int(since - start) // STEP_SECONDS), steps + 1):
        at, phase = start + step * STEP_SECONDS, step % 20 - 3
        if phase == 0:
            lines.append((at, _evaluation(step, elapsed - step * STEP_SECONDS, cut_short=bool(end))))
        elif not 0 < phase * STEP_SECONDS < EVALUATION_SECONDS:
            lines.append((at, _progress(text(pod, "metadata", "uid"), step) + "\n"))
    lines += _in_turn(max(end + 0.001, start + 0.003), _closing(run) if end else [])
    return [line for line in lines if line[0] >= since]


def _in_turn(at: float, lines: list[str]) -> list[Line]:
    return [(at + index / 100_000, f"{line}\n") for index, line in enumerate(lines)]


def _evaluation(step: int, elapsed: int, *, cut_short: bool) -> str:
    """A progress bar that is redrawn each second."""
    frames = [
        f"step {step * 50:>6} | eval \x1b[32m{'█' * 4 * done:░<{4 * EVALUATION_SECONDS}}\x1b[0m "
        f"{done / EVALUATION_SECONDS:4.0%}"
        for done in range(min(elapsed, EVALUATION_SECONDS) + 1)
    ]
    return "\r".join(frames) + ("\n" if cut_short or elapsed >= EVALUATION_SECONDS else "")


def _progress(seed: str, step: int) -> str:
    noise = random.Random(f"{seed}/{step}")
    loss = (0.4 + 6 / math.sqrt(1 + step / 4)) * noise.uniform(0.97, 1.03)
    rate = 3e-4 * min(step / 10, math.sqrt(10 / step))
    speed = noise.gauss(1850, 40)
    return f"step {step * 50:>6} | loss \x1b[1m{loss:.4f}\x1b[0m | lr {rate:.2e} | {speed:.0f} samples/s"


def _closing(run: Json) -> list[str]:
    code = integer(run, "exitCode")
    if code == 0:
        return ["Saved the final checkpoint to /checkpoints/final", "Done"]
    if code == 1:
        return [
            "\x1b[31mTraceback (most recent call last):\x1b[0m",
            '  File "/workspace/train.py", line 212, in train_step',
            "    check_finite(loss)",
            "FloatingPointError: the loss is NaN",
        ]
    # A process that is killed has no last words.
    return ["Received SIGTERM, stopping"] if code == 143 else []
