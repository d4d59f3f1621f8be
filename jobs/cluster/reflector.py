"""List, then watch, for ever: the loop of client-go's reflector, for one resource."""

import contextlib
import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import orjson
from urllib3 import HTTPResponse

from jobs.cluster.client import Client, Query
from jobs.cluster.decoding import loads
from jobs.cluster.errors import ClusterError
from jobs.cluster.resource import Resource
from jobs.formats.objects import Json, mapping, text

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Change:
    resource: Resource
    object: Json
    deleted: bool = False


@dataclass(frozen=True, slots=True)
class Listed:
    """Follows the Changes of a complete list. Whatever is not in `uids` has gone."""

    resource: Resource
    uids: frozenset[str]


@dataclass(frozen=True, slots=True)
class Health:
    """The watch has failed, or (`error` None) works again."""

    resource: Resource
    error: ClusterError | None


Event = Change | Listed | Health


@dataclass(frozen=True)
class Timing:
    watch_seconds: int = 45  # The server ends each watch after this long, or up to a third more.
    silence_margin: float = 10  # A watch that is still silent this long after that is dead.
    first_retry: float = 0.25
    longest_retry: float = 10


class Reflector(threading.Thread):
    """Calls `emit` from its own thread, in order, until `stop()`."""

    def __init__(
        self,
        client: Client,
        resource: Resource,
        emit: Callable[[Event], None],
        timing: Timing | None = None,
        namespace: str = "",
    ) -> None:
        super().__init__(name=f"watch {resource.plural}", daemon=True)
        self.resource = resource
        self.tried = threading.Event()  # Set once the first list has succeeded or failed.
        self.heard_at = 0.0  # When it was last known to be up to date, in Unix seconds.
        self.listed_at = time.monotonic()  # When a list last got further.
        self.namespace = namespace
        self._client = client
        self._emit = emit
        self._timing = timing or Timing()
        self._stopping = threading.Event()
        self._response: HTTPResponse | None = None
        self._version = ""
        self._failures = 0

    def stop(self) -> None:
        self._stopping.set()
        if response := self._response:
            with contextlib.suppress(ValueError, RuntimeError, OSError):  # It has just ended by itself.
                response.shutdown()

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                if not self._version:
                    self._list()
                self._watch()
            except ClusterError as error:
                self._recover(error)
            except Exception as error:
                log.exception("Watching %s failed", self.resource.plural)
                self._version = ""
                self._recover(ClusterError(0, f"internal error: {error}"))

    def _list(self) -> None:
        uids: set[str] = set()
        version = ""
        for items, version in self._client.pages(self.resource, self.namespace):  # noqa: B007
            if self._stopping.is_set():
                return
            for item in items:
                uids.add(text(item, "metadata", "uid"))
                self._emit(Change(self.resource, item))
            items.clear()
            self.listed_at = time.monotonic()
        self._emit(Listed(self.resource, frozenset(uids)))
        self._version, self.heard_at = version, time.time()
        self.tried.set()

    def _watch(self) -> None:
        seconds = round(self._timing.watch_seconds * random.uniform(1, 4 / 3))
        query: Query = {
            "watch": "true",
            "fieldSelector": self.resource.fields,
            "resourceVersion": self._version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": seconds,
        }
        patience = seconds + self._timing.silence_margin
        began, began_at_version = time.monotonic(), self._version
        with self._client.open(
            "GET", self.resource.path(self.namespace), query=query, read_seconds=patience
        ) as response:
            self._response = response
            if self._stopping.is_set():
                return
            if self._failures:
                self._emit(Health(self.resource, None))
            try:
                for line in _lines(response):
                    self._handle(line)
                    self.heard_at = time.time()
            finally:
                self._response = None
                worked = self._version != began_at_version or time.monotonic() - began >= 1
                if worked:
                    self._failures = 0
        if not worked:
            raise ClusterError(0, "the watch closed at once")
        self.heard_at = time.time()

    def _handle(self, line: bytes) -> None:
        try:
            event = loads(line)
        except orjson.JSONDecodeError as error:
            # Whatever this line said is lost, and only a list can bring it back.
            raise ClusterError(410, "the watch sent a line that is not JSON") from error
        type_, obj = text(event, "type"), mapping(event, "object")
        if type_ == "ERROR":
            raise ClusterError.from_status(obj)
        if type_ in ("ADDED", "MODIFIED", "DELETED"):
            self._emit(Change(self.resource, obj, deleted=type_ == "DELETED"))
        self._version = text(obj, "metadata", "resourceVersion") or self._version

    def _recover(self, error: ClusterError) -> None:
        if self._stopping.is_set():
            return
        if error.status in (404, 410) or "Too large resource version" in error.message:
            self._version = ""
        # An expired version is routine, and so is one 429 while the server fills its cache.
        if self._failures or error.status not in (410, 429):
            self._emit(Health(self.resource, error))
            self.tried.set()
        backoff = min(self._timing.first_retry * 2 ** min(self._failures, 16), self._timing.longest_retry)
        self._failures += 1
        self._stopping.wait(min(error.retry_after, 60) + backoff * random.uniform(0.5, 1))


def _lines(response: HTTPResponse) -> Iterator[bytes]:
    """Whole lines as they arrive. A last one cut short is dropped: the next watch repeats it."""
    partial = b""
    while chunk := response.read1(1 << 16):
        *lines, partial = (partial + chunk).split(b"\n")
        yield from filter(bytes.strip, lines)
