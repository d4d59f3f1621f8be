"""Reads the sums of the usage buckets."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from django.db.models import QuerySet, Sum

from jobs.history.buckets import Stretch, signed_tiling
from jobs.models import UsageBucket

Buckets = QuerySet[UsageBucket]
Amounts = dict[str, dict[str, float]]  # By rate or count, then by the name of a group.


def buckets_in(buckets: Buckets, stretch: Stretch) -> Buckets:
    return buckets.filter(span=stretch.span, start__gte=stretch.start, start__lt=stretch.end)


def amounts(
    buckets: Buckets, by: str, rates: Sequence[str], edges: Sequence[int], now: int, *counts: str
) -> Iterator[Amounts]:
    """Between each two edges: each rate times its seconds, and each of the plain `counts`."""
    import numpy  # Here, since it takes 20 MB that most processes never need.

    columns = [*(f"{rate}_{part}" for part in ("change", "moment") for rate in rates), *counts]
    summed = {f"sum_{column}": Sum(column) for column in columns}
    tilings = [signed_tiling(start, end) for start, end in pairwise([0, *edges])]
    # Neighbouring steps share the hours between them.
    stretches = {stretch for tiles in tilings for _, stretch in tiles}
    found = {
        each: list(buckets_in(buckets, each).values_list(f"group__{by}").annotate(**summed))
        for each in stretches
    }
    names = {name: index for index, name in enumerate({row[0] for rows in found.values() for row in rows})}
    sums, so_far = numpy.zeros((len(names), len(columns))), []
    for edge, tiles in zip(edges, tilings, strict=True):
        for sign, stretch in tiles:
            if rows := found[stretch]:
                sums[[names[row[0]] for row in rows]] += sign * numpy.array([row[1:] for row in rows])
        changes, moments, counted = numpy.hsplit(sums, [len(rates), 2 * len(rates)])
        so_far.append(numpy.hstack([min(edge, now) * changes - moments, counted]))
    for before, after in pairwise(so_far):
        yield {
            what: {name: amount for name, amount in zip(names, used, strict=True) if amount > 0}
            for what, used in zip((*rates, *counts), (after - before).T.tolist(), strict=True)
        }
