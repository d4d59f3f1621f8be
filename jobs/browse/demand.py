"""The GPUs that schedules will ask for over the next day, minute by minute."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import accumulate, groupby

from jobs.browse.runs import Recent, recent
from jobs.formats import cron
from jobs.models import Schedule

MINUTES = 24 * 60
GUESSED_LENGTH = timedelta(minutes=30)
_MINUTE = timedelta(minutes=1)

Span = tuple[int, int]  # Minutes from the start; the end is not included.


@dataclass(frozen=True)
class Lane:
    schedule: Schedule
    spans: tuple[Span, ...]
    is_guessed: bool  # No run has succeeded yet to give the length.


@dataclass(frozen=True)
class Demand:
    start: datetime
    lanes: list[Lane]
    gpus: list[int]  # For each minute,
    colliding: list[bool]  # and whether several runs share it in one cluster.

    def collisions(self) -> Iterator[tuple[Span, int]]:
        """Each stretch in which runs overlap, with its peak."""
        for collides, run in groupby(range(MINUTES), self.colliding.__getitem__):
            if collides:
                minutes = list(run)
                yield (minutes[0], minutes[-1] + 1), max(self.gpus[each] for each in minutes)

    def during(self, span: Span) -> list[Schedule]:
        return [
            lane.schedule for lane in self.lanes if any(a < span[1] and span[0] < b for a, b in lane.spans)
        ]


def next_day(schedules: Sequence[Schedule], now: datetime) -> Demand:
    """From the top of this hour."""
    start = now.replace(minute=0, second=0, microsecond=0)
    lanes = [lane for each in recent(schedules) if (lane := _lane(each, start)).spans]
    gpus, runs = [0] * (MINUTES + 1), {lane.schedule.cluster_id: [0] * (MINUTES + 1) for lane in lanes}
    for lane in lanes:
        for begin, end in lane.spans:
            for minute, sign in ((begin, 1), (end, -1)):
                gpus[minute] += sign * lane.schedule.gpus
                runs[lane.schedule.cluster_id][minute] += sign
    lanes.sort(key=lambda lane: (-lane.schedule.gpus, lane.schedule.name))
    going = [list(accumulate(each)) for each in runs.values()]
    colliding = [any(each[minute] > 1 for each in going) for minute in range(MINUTES)]
    return Demand(start, lanes, list(accumulate(gpus))[:MINUTES], colliding)


def _lane(each: Recent, start: datetime) -> Lane:
    schedule, usual = each.schedule, each.usual_length
    minutes = min(max(1, round((usual or GUESSED_LENGTH) / _MINUTE)), MINUTES)
    end = min(start + MINUTES * _MINUTE, schedule.deadline or start + MINUTES * _MINUTE)
    if not (times := schedule.times) or each.problem:
        return Lane(schedule, (), False)
    # From far enough back to have the runs that are still going.
    after = start - minutes * _MINUTE
    if isinstance(times, cron.Every):
        after = times.latest(schedule.settled_until, after) or schedule.settled_until
    return Lane(schedule, _spans(times, after, start, end, minutes, schedule.concurrency_policy), not usual)


@lru_cache(maxsize=1024)
def _spans(
    times: cron.Cron, after: datetime, start: datetime, end: datetime, minutes: int, policy: str
) -> tuple[Span, ...]:
    spans: list[Span] = []
    for slot in cron.between(times, after, end):
        begin = (slot - start) // _MINUTE
        if spans and begin < spans[-1][1] and policy == "Forbid":
            continue
        if spans and begin <= spans[-1][1] and policy != "Allow":
            spans[-1] = (spans[-1][0], begin + minutes)
        else:
            spans.append((begin, begin + minutes))
    return tuple((max(a, 0), min(b, MINUTES)) for a, b in spans if b > 0 and a < MINUTES)
