"""When waiting jobs are likely to start: the queue is played forward many times, with past run times."""

import heapq
import random
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

PLAYS = 40
FEWEST_RUNS = 5
_TAIL = 1  # This many plays are left out at each end of the range.


@dataclass(frozen=True)
class Work:
    gpus: int
    past_runs: tuple[float, ...] = ()  # The seconds that similar jobs ran, in ascending order.
    limit: float = inf
    elapsed: float = 0

    def draw(self, chance: random.Random) -> float:
        """Seconds still to run, or infinity if nothing says."""
        if len(self.past_runs) < FEWEST_RUNS:
            return max(self.limit - self.elapsed, 0)
        longer = self.past_runs[bisect_right(self.past_runs, self.elapsed) :]
        total = chance.choice(longer) if longer else self.elapsed * chance.uniform(1, 2)
        return max(min(total, self.limit) - self.elapsed, 0)


@dataclass(frozen=True)
class Range:
    """Seconds from now."""

    earliest: float
    likeliest: float
    latest: float


def forecast(
    capacity: float, running: Sequence[Work], waiting: Sequence[Work], strict: bool
) -> list[Range | None]:
    """By GPUs alone, and as if no other job were to come. None where a start depends on what nothing says."""
    if not any(len(work.past_runs) >= FEWEST_RUNS for work in (*running, *waiting)):
        return [None] * len(waiting)
    chance = random.Random(0)
    plays = [_play(capacity, running, waiting, strict, chance) for _ in range(PLAYS)]
    return [
        Range(starts[_TAIL], starts[PLAYS // 2], starts[-1 - _TAIL]) if starts[-1 - _TAIL] < inf else None
        for starts in map(sorted, zip(*plays, strict=True))
    ]


def _play(
    capacity: float, running: Sequence[Work], waiting: Sequence[Work], strict: bool, chance: random.Random
) -> list[float]:
    ends = sorted((work.draw(chance), work.gpus) for work in running)
    free, now = capacity - sum(work.gpus for work in running), 0.0
    starts, line = [inf] * len(waiting), list(enumerate(waiting))
    while now < inf:
        passed_over: list[tuple[int, Work]] = []
        for index, work in line:
            if work.gpus > free or (strict and passed_over):
                passed_over.append((index, work))
            else:
                starts[index], free = now, free - work.gpus
                heapq.heappush(ends, (now + work.draw(chance), work.gpus))
        if not (line := passed_over) or not ends:
            break
        now, released = heapq.heappop(ends)
        free += released
    return starts
