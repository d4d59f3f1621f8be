"""JSON from the API server, which lets an object nest deeper than our parser goes."""

import re
from typing import Any

import orjson

from jobs.formats.objects import without_nul

_KEPT_LEVELS = 100
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[\[\]{}]')


def loads(data: bytes) -> Any:
    """Raises JSONDecodeError. One absurd object must not make the list that holds it unreadable."""
    data = without_nul(data)  # PostgreSQL cannot store it, and both databases must hold the same.
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return orjson.loads(_pruned(data))


def _pruned(data: bytes) -> bytes:
    kept, depth, start = [], 0, 0
    for token in _TOKEN.finditer(data):
        if token[0] in b"[{":
            depth += 1
            if depth == _KEPT_LEVELS:
                kept += [data[start : token.start()], b"null"]
        elif token[0] in b"]}":
            if depth == _KEPT_LEVELS:
                start = token.end()
            depth -= 1
    return b"".join([*kept, data[start:]])
