"""Two texts, aligned line by line in bounded time. difflib alone can take hours over a large manifest."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile, zip_longest
from typing import Any

Pair = tuple[str | None, str | None]  # None where a side has no line.

_EFFORT = 20_000_000  # Steps that difflib may take at worst, for all the gaps together.


def aligned(left: list[str], right: list[str]) -> Iterator[Pair]:
    """Whatever their indentation, so that a pod template lines up across kinds of job."""
    old, new = iter(left), iter(right)
    for a, b in _aligned([line.strip() for line in left], [line.strip() for line in right]):
        yield None if a is None else next(old), None if b is None else next(new)


def _aligned(left: list[str], right: list[str]) -> Iterator[Pair]:
    """Pins the lines that occur once on each side, as patience diff does, then aligns the gaps between."""
    effort, i, j = _EFFORT, 0, 0
    for to_i, to_j in [*_pins(left, right), (len(left), len(right))]:
        old, new = left[i:to_i], right[j:to_j]
        head, tail = shared_ends(old, new)
        yield from ((line, line) for line in old[:head])
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        cost = len(old) * len(new) * min(len(old), len(new))
        if 1 < cost <= effort:
            effort -= cost + 1_000  # Many tiny gaps cost more than their size says.
            for block in _blocks(old, new, str):
                for part in _blocks(*block, _yaml_key):  # Among changed lines, `image:` goes beside `image:`.
                    yield from zip_longest(*part)
        else:
            yield from zip_longest(old, new)  # Still true, though it may mark more than it must.
        yield from ((line, line) for line in left[to_i - tail : to_i + 1])
        i, j = to_i + 1, to_j + 1


def _blocks(old: list[str], new: list[str], key: Callable[[str], str]) -> list[tuple[list[str], list[str]]]:
    matcher = SequenceMatcher(None, list(map(key, old)), list(map(key, new)), autojunk=False)
    return [(old[i1:i2], new[j1:j2]) for _, i1, i2, j1, j2 in matcher.get_opcodes()]


def _yaml_key(line: str) -> str:
    return line.partition(":")[0]


def shared_ends(old: Sequence[Any], new: Sequence[Any]) -> tuple[int, int]:
    """How much is equal at the start, and then at the end."""
    head = _shared_start(old, new)
    return head, _shared_start(old[head:][::-1], new[head:][::-1])


def _shared_start(old: Sequence[Any], new: Sequence[Any]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _pins(left: list[str], right: list[str]) -> list[tuple[int, int]]:
    """The longest series of such lines that has the same order on both sides."""
    in_left, in_right = Counter(left), Counter(right)
    places = {line: j for j, line in enumerate(right) if in_left[line] == in_right[line] == 1}
    ends: list[int] = []  # By length, the earliest line on the right at which a series ends.
    before: dict[int, int] = {}
    on_left = {places[line]: i for i, line in enumerate(left) if line in places}
    for j in on_left:
        length = bisect_left(ends, j)
        before[j] = ends[length - 1] if length else -1
        ends[length : length + 1] = [j]
    pins, j = [], ends[-1] if ends else -1
    while j >= 0:
        pins.append((on_left[j], j))
        j = before[j]
    return pins[::-1]
