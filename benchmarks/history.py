"""A simulated history of one busy queue, for scoring the likely starts where there is no real one."""

import heapq
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

_START = datetime(2026, 1, 1, tzinfo=UTC)
_LOAD = 0.7
# A name, GPUs, the median minutes of a run, and how common it is.
_FAMILIES = (("sweep", 1, 20, 10), ("eval", 2, 10, 4), ("finetune", 4, 90, 2), ("pretrain", 8, 240, 0.3))


def simulate(count: int, capacity: int, seed: int = 0) -> Iterator[dict[str, Any]]:
    """The fields of finished jobs. One in ten has a high priority, and one in seven fails early."""
    chance, weights = random.Random(seed), [family[3] for family in _FAMILIES]
    mean_work = sum(gpus * minutes * 60 * weight for _, gpus, minutes, weight in _FAMILIES) / sum(weights)
    events: list[tuple[float, int, bool]] = []
    jobs, now = [], 0.0
    for index in range(count):
        now += chance.expovariate(_LOAD * capacity / mean_work)
        name, gpus, minutes, _ = chance.choices(_FAMILIES, weights)[0]
        length = (
            60
            * minutes
            * chance.lognormvariate(0, 0.35)
            * (chance.random() if chance.random() < 1 / 7 else 1)
        )
        jobs.append((f"{name}-{index}", gpus, int(chance.random() < 0.1), now, length))
        events.append((now, index, False))
    free, line = capacity, list[int]()
    while events:
        now, index, has_ended = heapq.heappop(events)
        free += jobs[index][1] * has_ended
        line = sorted(line + [index] * (not has_ended), key=lambda each: (-jobs[each][2], each))
        for waiting in list(line):
            name, gpus, priority, created, length = jobs[waiting]
            if gpus <= free:
                free -= gpus
                line.remove(waiting)
                heapq.heappush(events, (now + length, waiting, True))
                times = {
                    "created_at": created,
                    "started_at": now,
                    "finished_at": now + length,
                    "state_since": now + length,
                }
                yield {
                    "uid": name,
                    "name": name,
                    "namespace": "speech",
                    "source": "Job.batch",
                    "state": "Succeeded",
                    "queue": "gpu",
                    "queue_system": "Kueue",
                    "gpus": gpus,
                    "priority": priority,
                    **{field: _START + timedelta(seconds=seconds) for field, seconds in times.items()},
                }
