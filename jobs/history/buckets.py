"""Usage is kept in buckets of three sizes, so that any period in any time zone is a few thousand rows.

A spell is two changes of a rate: up at its start, and down at its end. A bucket sums the changes that fall in
it, and each change times its moment. The amount used up to time T is T * sum(changes) - sum(moments), over
the buckets before T. So a spell of any length costs two writes, and one still going on needs none.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from enum import IntEnum
from typing import NamedTuple

from jobs.history.life import WAITING, Life, Phase

QUARTER_HOUR = 900  # Every time zone is offset by a multiple of this.
_DAY = 86400
RATES = ("gpu", "millicpu", "waiting", "wasted")
SUMS = (*(f"{rate}_{part}" for rate in RATES for part in ("change", "moment")), "preemptions")


class Span(IntEnum):
    QUARTER = 0
    DAY = 1
    MONTH = 2

    def floor(self, moment: int) -> int:
        if self is Span.QUARTER:
            return moment - moment % QUARTER_HOUR
        days = 0 if self is Span.DAY else datetime.fromtimestamp(moment, UTC).day - 1
        return moment - moment % _DAY - days * _DAY

    def ceiling(self, moment: int) -> int:
        start = self.floor(moment)
        return start if start == moment else self.floor(start + (QUARTER_HOUR, _DAY, 31 * _DAY)[self])

    def nearest(self, moment: int) -> int:
        return min(self.floor(moment), self.ceiling(moment), key=lambda edge: abs(edge - moment))


class Stretch(NamedTuple):
    """The buckets of one size that start from `start` and before `end`."""

    span: Span
    start: int
    end: int


def tiling(start: int, end: int, span: Span = Span.MONTH) -> list[Stretch]:
    """Stretches that make up a period exactly."""
    if start >= end:
        return []
    if span is Span.QUARTER:
        return [Stretch(span, start, end)]
    first, last, finer = span.ceiling(start), span.floor(end), Span(span - 1)
    if first >= last:
        return tiling(start, end, finer)
    return [*tiling(start, first, finer), Stretch(span, first, last), *tiling(last, end, finer)]


def signed_tiling(start: int, end: int, span: Span = Span.MONTH) -> list[tuple[int, Stretch]]:
    """Stretches to add (1) or take away (-1). A local month is a UTC month and a few hours at each end."""
    if start == end:
        return []
    if start > end:
        return [(-sign, stretch) for sign, stretch in signed_tiling(end, start, span)]
    if span is Span.QUARTER:
        return [(1, Stretch(span, start, end))]
    first, last, finer = span.nearest(start), span.nearest(end), Span(span - 1)
    if first == last or end - start < abs(first - start) + abs(last - end):
        return signed_tiling(start, end, finer)
    return [
        *signed_tiling(start, first, finer),
        (1, Stretch(span, first, last)),
        *signed_tiling(last, end, finer),
    ]


def changes(life: Life) -> Iterator[tuple[int, str, int]]:
    """What a life adds to the sums: a moment, which sum, and how much."""
    for spell in life.spells:
        rates = {"waiting": 1} if spell.phase in WAITING else {}
        if spell.phase is Phase.RUNNING:
            rates = {
                "gpu": spell.gpus,
                "millicpu": round(spell.cpus * 1000),
                "wasted": spell.gpus * spell.wasted,
            }
        for rate, amount in rates.items():
            for moment, change in ((spell.start, amount), (spell.end, -amount)):
                if moment is not None and change:
                    yield moment, f"{rate}_change", change
                    yield moment, f"{rate}_moment", change * moment
    for moment in life.preempted_at:
        yield moment, "preemptions", 1
