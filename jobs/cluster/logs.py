"""A container's log, read as it is written."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from urllib3 import HTTPResponse

from jobs.cluster.client import READ_SECONDS, Client, Query
from jobs.cluster.errors import ClusterError
from jobs.cluster.resource import PODS
from jobs.formats.objects import Json, mapping, text

CHUNK_BYTES = 64 * 1024
WHOLE_BYTES = 32 * 1024 * 1024  # A node rotates a log at 10 MiB, unless told otherwise.
QUIET_SECONDS = 300  # A silent container cannot be told from a dead connection.


@dataclass(frozen=True)
class Source:
    cluster_id: int
    namespace: str
    pod: str
    uid: str
    container: str
    previous: bool = False


class LogReader:
    """Its calls block, and raise ClusterError. `close` ends them from any thread."""

    def __init__(self, client: Client, source: Source) -> None:
        self._client, self._source = client, source
        self._response: HTTPResponse | None = None
        self._closed = False

    def pod(self) -> Json:
        """Logs are asked for by name, so this checks that the name has not passed to another's pod."""
        # As a list, which the mirror's role already allows.
        query = {"fieldSelector": f"metadata.name={self._source.pod}"}
        pod = mapping(self._client.request("GET", PODS.path(self._source.namespace), query=query), "items", 0)
        return pod if text(pod, "metadata", "uid") == self._source.uid else {}

    def so_far(self, **limits: int) -> Iterator[bytes]:
        if not self.pod():
            raise ClusterError(404, f"The pod {self._source.pod} has gone, and its log with it.")
        yield from self._read(limits, READ_SECONDS)

    def stamped(self, *, since: float, lines: int, follow: bool) -> Iterator[bytes]:
        """From that second, or else the last `lines`. Each line begins with its time."""
        start: Query = {"tailLines": lines}
        if since:
            start = {"sinceTime": datetime.fromtimestamp(int(since), UTC).isoformat()}
        return self._read({"follow": "true" if follow else "", "timestamps": "true", **start}, QUIET_SECONDS)

    def close(self) -> None:
        self._closed = True
        if response := self._response:
            with contextlib.suppress(OSError, RuntimeError, ValueError):  # It has just ended by itself.
                response.shutdown()

    def _read(self, query: Query, read_seconds: float) -> Iterator[bytes]:
        """The first chunk is empty, and says that the log is open."""
        source = self._source
        with self._client.open(
            "GET",
            PODS.path(source.namespace, source.pod, "log"),
            query={"container": source.container, "previous": "true" if source.previous else "", **query},
            headers={"Accept": "*/*"},
            read_seconds=read_seconds,
        ) as response:
            self._response = response
            yield b""
            while not self._closed and (chunk := response.read1(CHUNK_BYTES)):
                yield chunk
