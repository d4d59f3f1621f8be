"""Reads how the jobs that finished in a period ended, and how long each had waited."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from jobs.browse.usage.sums import Buckets, buckets_in
from jobs.history.buckets import tiling
from jobs.kinds.facts import State
from jobs.models import Cause

_STATES = [state.value for state in State]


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


def endings(buckets: Buckets, by: str, start: int, end: int) -> AllEndings:
    import numpy

    packed: dict[str, bytearray] = defaultdict(bytearray)
    for stretch in tiling(start, end):
        for name, blob in (
            buckets_in(buckets, stretch).exclude(endings=b"").values_list(f"group__{by}", "endings")
        ):
            packed[name] += blob
    # Read last, so that it has every cause that the buckets name.
    causes = {id_: cause for id_, *cause in Cause.objects.values_list("id", "state", "reason", "node")}
    size = max(causes, default=0) + 1
    state_of = numpy.zeros(size, numpy.intp)
    state_of[list(causes)] = [_STATES.index(state) for state, _, _ in causes.values()]
    is_known = state_of != _STATES.index(State.LOST)

    def summary(waits: Any, by_cause: Any) -> Endings:
        states = Counter(dict(zip(_STATES, map(int, numpy.bincount(state_of, by_cause)), strict=False)))
        waits.sort()
        return Endings(states, _percentile(waits, 0.5), _percentile(waits, 0.95))

    by_name, all_waits, all_causes = {}, [numpy.zeros(0, "<u4")], numpy.zeros(size, int)
    for name, pairs in packed.items():
        waits, cause_ids = numpy.frombuffer(pairs, "<u4").reshape(-1, 2).T
        by_cause = numpy.bincount(cause_ids, minlength=size)
        all_waits.append(waits[is_known[cause_ids]] if by_cause[~is_known].any() else waits.copy())
        all_causes += by_cause
        by_name[name] = summary(all_waits[-1], by_cause)
    found = AllEndings(summary(numpy.concatenate(all_waits), all_causes), by_name, Counter(), Counter())
    for cause_id, (state, reason, node) in causes.items():
        if state == State.FAILED and (count := int(all_causes[cause_id])):
            found.reasons[reason] += count
            if node:
                found.nodes[node] += count
    return found


def _percentile(in_order: Any, share: float) -> float | None:
    """Interpolated, as a spreadsheet's is."""
    if not len(in_order):
        return None
    index, fraction = divmod((len(in_order) - 1) * share, 1)
    around = in_order[int(index) : int(index) + 2].tolist()
    return round(float(around[0] + fraction * (around[-1] - around[0])), 3)
