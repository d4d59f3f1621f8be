"""Reads the sums of the usage buckets."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from django.db.models import QuerySet, Sum

from jobs.history.buckets import Stretch, signed_tiling
from jobs.models import UsageBucket, UsageGroup

Amounts = dict[str, Counter[str]]  # By the name of a group, then by rate.


def buckets_in(groups: QuerySet[UsageGroup], stretch: Stretch) -> QuerySet[UsageBucket]:
    return UsageBucket.objects.filter(
        span=stretch.span, start__gte=stretch.start, start__lt=stretch.end, group__in=groups
    )


def amounts(
    groups: QuerySet[UsageGroup], by: str, rates: Sequence[str], edges: Sequence[int], now: int, *counts: str
) -> Iterator[Amounts]:
    """Between each two edges: each rate times its seconds, and each of the plain `counts`."""
    columns = [*(f"{rate}_{part}" for rate in rates for part in ("change", "moment")), *counts]
    summed = {f"sum_{column}": Sum(column) for column in columns}

    @cache  # Neighbouring steps share the hours between them.
    def read(stretch: Stretch) -> list[tuple[str, ...]]:
        return list(buckets_in(groups, stretch).values_list(f"group__{by}").annotate(**summed))

    sums: Amounts = defaultdict(Counter)
    so_far: list[Amounts] = []
    for start, end in pairwise([0, *edges]):
        for sign, stretch in signed_tiling(start, end):
            for name, *values in read(stretch):
                sums[name].update(
                    {column: sign * int(value) for column, value in zip(columns, values, strict=True)}
                )
        so_far.append({name: _until(min(end, now), each, rates, counts) for name, each in sums.items()})
    for before, after in pairwise(so_far):
        yield {name: used for name in after if (used := after[name] - before.get(name, Counter()))}


def _until(moment: int, sums: Counter[str], rates: Sequence[str], counts: Sequence[str]) -> Counter[str]:
    used = {rate: moment * sums[f"{rate}_change"] - sums[f"{rate}_moment"] for rate in rates}
    return Counter(used | {name: sums[name] for name in counts})
