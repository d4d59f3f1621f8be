"""Reads how the jobs that finished in a period ended, and how long each had waited."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from django.db.models import QuerySet

from jobs.browse.usage.sums import buckets_in
from jobs.history.buckets import tiling
from jobs.kinds.facts import State
from jobs.models import Cause, UsageGroup


@dataclass(frozen=True)
class Endings:
    states: Counter[str] = field(default_factory=Counter)
    median_wait: float | None = None  # In seconds. A lost job's wait is not known, and is left out.
    high_wait: float | None = None


@dataclass(frozen=True)
class AllEndings:
    total: Endings
    by_name: dict[str, Endings]
    reasons: Counter[str]  # Of failures, as are the nodes.
    nodes: Counter[str]


def endings(groups: QuerySet[UsageGroup], by: str, start: int, end: int) -> AllEndings:
    import numpy  # Here, since it takes 20 MB that most processes never need.

    packed: dict[str, list[bytes]] = defaultdict(list)
    for stretch in tiling(start, end):
        for name, blob in (
            buckets_in(groups, stretch).exclude(endings=b"").values_list(f"group__{by}", "endings")
        ):
            packed[name].append(bytes(blob))
    # Read last, so that it has every cause that the buckets name.
    causes = {id_: cause for id_, *cause in Cause.objects.values_list("id", "state", "reason", "node")}
    states = list(State)
    state_of = numpy.zeros(max(causes, default=0) + 1, numpy.uint8)
    state_of[list(causes)] = [states.index(State(state)) for state, _, _ in causes.values()]

    def summary(blobs: list[bytes]) -> tuple[Endings, list[int]]:
        waits, cause_ids = numpy.frombuffer(b"".join(blobs), "<u4").reshape(-1, 2).T
        ended = state_of[cause_ids]
        counted = Counter(dict(zip(map(str, states), numpy.bincount(ended).tolist(), strict=False)))
        known = waits[ended != states.index(State.LOST)]
        median, high = numpy.percentile(known, (50, 95)).tolist() if known.size else (None, None)
        return Endings(counted, median, high), cause_ids

    total, cause_ids = summary([blob for blobs in packed.values() for blob in blobs])
    found = AllEndings(
        total, {name: summary(blobs)[0] for name, blobs in packed.items()}, Counter(), Counter()
    )
    for cause_id, count in enumerate(numpy.bincount(cause_ids).tolist()):
        if count and causes[cause_id][0] == State.FAILED:
            _, reason, node = causes[cause_id]
            found.reasons[reason] += count
            if node:
                found.nodes[node] += count
    return found
