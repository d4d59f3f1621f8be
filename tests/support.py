"""Small helpers that tests share."""

import gzip
import os
import time
from pathlib import Path

import orjson
import pytest
import urllib3
import yaml

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
EVERY_FAULT = os.environ.get("FAULTS") == "all"


def missing(reason):
    """Skips, but CI has everything, and there a skip would hide a test."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(path):
    if not (SHARED / path).exists():
        missing(f"the reference material ../shared/{path} is absent")
    return SHARED / path


def recording(name):
    return [orjson.loads(line) for line in shared(f"recordings/{name}.jsonl").read_bytes().splitlines()]


def upstream_crds(*directories):
    for directory in directories:
        for file in sorted(shared(f"upstream/crds/{directory}").glob("*.yaml*")):
            source = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            yield from filter(None, yaml.load_all(source, yaml.CSafeLoader))


def eventually(probe, wanted=True, seconds=30):
    """Waits until `probe()` equals `wanted` or, by default, is truthy; returns its value."""
    deadline = time.monotonic() + seconds
    while True:
        value = probe()
        if value if wanted is True else value == wanted:
            return value
        assert time.monotonic() < deadline, f"still {value!r}, not {wanted!r}"
        time.sleep(0.03)


def broken_off(url, headers):
    """What arrived of a download that the client must see fail."""
    arrived = []
    with pytest.raises(urllib3.exceptions.ProtocolError):
        arrived.extend(urllib3.request("GET", url, headers=headers, preload_content=False).stream())
    return b"".join(arrived)
