"""Settings of the interpreter and the allocator, for a process in which many threads share one core."""

import ctypes
import gc
import sys
from contextlib import suppress

_M_ARENA_MAX = -8


def before_threads_start() -> None:
    # By default a busy mirror thread keeps the event loop waiting for 5 ms at each step.
    sys.setswitchinterval(0.001)
    gc.set_threshold(20_000)  # At the default, reading one long line sets off many collections.
    # glibc gives threads heaps of their own, and each would keep the room of the largest list that it read.
    with suppress(AttributeError):  # Another C library.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def after_migrating() -> None:
    """Migrations leave cycles behind, whose room the first lists can use."""
    gc.collect()


def after_loading() -> None:
    """Spares each full collection, which stops every thread, from going through the loaded code."""
    gc.freeze()
