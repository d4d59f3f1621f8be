"""Cutting logs into lines takes the interpreter from pages, so all readers share one allowance."""

import threading
import time

BYTES_PER_SECOND = 2_000_000
_turn = threading.Lock()


def wait_for(chunk: bytes) -> None:
    with _turn:
        time.sleep(len(chunk) / BYTES_PER_SECOND)
