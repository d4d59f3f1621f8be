"""Reads that many open pages share, kept until a hint says that they may have changed.

Only the live hub hears hints, so only its thread remembers for long. A request always reads afresh.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any


class Follower(ABC):
    """What can be mended, when it knows the topics that it has missed."""

    def __init__(self) -> None:
        self.missed: set[str] = set()

    @abstractmethod
    def catch_up(self) -> None: ...


class _Memory(threading.local):
    followers: dict[Hashable, Follower] | None = None
    by_topics: dict[frozenset[str], dict[Hashable, Any]] | None = None


_memory = _Memory()


def remember(changed: Collection[str] | None) -> None:
    """From now on in this thread, but for what depends on these topics. None forgets everything."""
    _memory.followers = {} if changed is None else _memory.followers or {}
    for each in _memory.followers.values():
        each.missed.update(changed or ())
    kept = {} if changed is None else _memory.by_topics or {}
    _memory.by_topics = {
        topics: reads for topics, reads in kept.items() if topics and topics.isdisjoint(changed or ())
    }


@contextmanager
def briefly() -> Iterator[None]:
    """For the making of one page, in a thread that does not remember otherwise."""
    if _memory.by_topics is not None:
        yield
        return
    _memory.by_topics = {}
    try:
        yield
    finally:
        _memory.by_topics = None


def hears_hints() -> bool:
    return _memory.followers is not None


def follower[Kept: Follower](key: Hashable, make: Callable[[], Kept]) -> Kept:
    """Up to date, and the same one for a key until everything is forgotten."""
    followers: Any = _memory.followers
    if key in followers:
        followers[key].catch_up()
    else:
        followers[key] = make()
    found: Kept = followers[key]
    return found


def until[**Arguments, Result](
    *topics: str,
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """With no topic, until the next call of `remember`. Callers must not change what they get."""
    depends_on = frozenset(topics)

    def decorate(read: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @wraps(read)
        def remembered(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            if _memory.by_topics is None:
                return read(*args, **kwargs)
            reads, key = _memory.by_topics.setdefault(depends_on, {}), (read, args, *kwargs.items())
            if key not in reads:
                reads[key] = read(*args, **kwargs)
            found: Result = reads[key]
            return found

        return remembered

    return decorate
