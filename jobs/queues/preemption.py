"""Which running jobs a waiting one would displace within its queue, by Kueue's rule."""

from collections.abc import Sequence
from typing import Protocol

from jobs.queues.facts import Amounts


class Holder(Protocol):
    priority: int
    requests: Amounts


def victims[H: Holder](lacking: Amounts, priority: int, newest_first: Sequence[H]) -> list[H]:
    """The lowest priorities and the latest admitted go first, and then any that can be is spared."""

    def suffice(leaving: list[H]) -> bool:
        return all(
            sum(each.requests.get(name, 0) for each in leaving) >= need for name, need in lacking.items()
        )

    chosen: list[H] = []
    for holder in sorted(
        (each for each in newest_first if each.priority < priority), key=lambda each: each.priority
    ):
        if suffice(chosen):
            break
        chosen.append(holder)
    if not suffice(chosen):
        return []
    for spared in reversed(list(chosen)):
        if suffice(others := [each for each in chosen if each is not spared]):
            chosen = others
    return chosen
