"""Raw JSON over the `kubernetes` client, which supplies TLS, credentials and proxies.

Its typed models cost 13 times the CPU and drop the fields that they do not know.
"""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import orjson
from kubernetes.client import ApiClient, ApiException
from urllib3 import HTTPResponse
from urllib3.exceptions import HTTPError

from jobs.cluster.credentials import Credentials, CredentialsError
from jobs.cluster.decoding import loads
from jobs.cluster.errors import ClusterError
from jobs.cluster.resource import PODS, Resource
from jobs.cluster.tls import verify_as_kubectl
from jobs.formats.objects import Json, integer, mapping, mappings, text

Query = Mapping[str, str | int]

CONNECT_SECONDS = 5
READ_SECONDS = 30
PAGE_SIZE = 250  # Parsed, an object takes some 30 KB, and several kinds are listed at once.
# etcd counts all that remain for each page, so a long list in small pages would take quadratic time.
_PAGES, _LARGEST_PAGE = 40, 1500
_WARNING = re.compile(r'^\d{3} \S+ "(.*)"$')


@dataclass(frozen=True)
class Created:
    object: Json
    warnings: list[str]


class Client:
    """Safe to share between threads. Every failure is a ClusterError."""

    def __init__(self, credentials: Credentials, before_request: Callable[[], None] = lambda: None) -> None:
        self._before_request = before_request
        self.credentials = credentials
        self._api = self._connect()
        self._reload_lock = threading.Lock()
        self.url: str = self._api.configuration.host

    @property
    def name(self) -> str:
        return self.credentials.context or "in-cluster"

    def get(self, resource: Resource, namespace: str, name: str) -> Json:
        return self.request("GET", resource.path(namespace, name))

    def find(self, resource: Resource, namespace: str, name: str) -> Json:
        """Empty if there is none."""
        try:
            return self.get(resource, namespace, name)
        except ClusterError as error:
            if error.status != 404:
                raise
            return {}

    def pages(
        self, resource: Resource, namespace: str = "", selector: str = ""
    ) -> Iterator[tuple[list[Json], str]]:
        """Each page of one snapshot, with the snapshot's version."""
        size = PAGE_SIZE
        query: dict[str, str | int] = {
            "limit": size,
            "labelSelector": selector,
            "fieldSelector": resource.fields,
        }
        while True:
            page = self.request("GET", resource.path(namespace), query=query)
            if not text(page, "metadata", "resourceVersion"):
                # Taken for an empty list, this would mark every job as lost.
                raise ClusterError(502, f"the reply is not a list of {resource.plural}")
            # Items of built-in kinds do not say what they are.
            identity = {"apiVersion": resource.api_version, "kind": resource.kind}
            query["continue"], version = (
                text(page, "metadata", "continue"),
                page["metadata"]["resourceVersion"],
            )
            share = min(integer(page, "metadata", "remainingItemCount") // _PAGES, _LARGEST_PAGE)
            query["limit"] = size = max(size, share)
            items = [identity | item for item in mappings(page, "items")]
            del page  # So that the caller can free the items before the next page arrives.
            yield items, version
            if not query["continue"]:
                return

    def objects(self, resource: Resource, namespace: str = "", selector: str = "") -> list[Json]:
        return [item for items, _ in self.pages(resource, namespace, selector) for item in items]

    def create(self, resource: Resource, obj: Json, *, dry_run: bool = False, strict: bool = True) -> Created:
        # By default the server drops an unknown field and reports success.
        query = {"fieldValidation": "Strict" if strict else "", "dryRun": "All" if dry_run else ""}
        path = resource.path(text(obj, "metadata", "namespace"))
        with self.open("POST", path, query=query, body=obj) as response:
            warnings = [_WARNING.sub(r"\1", header) for header in response.headers.getlist("Warning")]
            return Created(_decode(response), [warning.replace('\\"', '"') for warning in warnings])

    def replace(self, resource: Resource, obj: Json, *, dry_run: bool = False) -> Json:
        """Fails with a conflict unless `obj` has the present version."""
        path = resource.path(text(obj, "metadata", "namespace"), obj["metadata"]["name"])
        return self.request(
            "PUT", path, query={"fieldValidation": "Strict", "dryRun": "All" if dry_run else ""}, body=obj
        )

    def patch(
        self, resource: Resource, namespace: str, name: str, uid: str, patch: Json, subresource: str = ""
    ) -> Json:
        """A merge patch that fails if the name now belongs to another object."""
        return self.request(
            "PATCH",
            resource.path(namespace, name, subresource),
            body={**patch, "metadata": {**mapping(patch, "metadata"), "uid": uid}},
            headers={"Content-Type": "application/merge-patch+json"},
        )

    def delete(
        self,
        resource: Resource,
        namespace: str,
        name: str,
        uid: str,
        *,
        grace_seconds: int | None = None,
        orphan: bool = False,
    ) -> None:
        # Without a policy, the pods of a batch Job are orphaned and keep running.
        options: Json = {
            "preconditions": {"uid": uid},
            "propagationPolicy": "Orphan" if orphan else "Background",
        }
        if grace_seconds is not None:
            options["gracePeriodSeconds"] = grace_seconds
        self.request("DELETE", resource.path(namespace, name), body=options)

    def log_end(self, namespace: str, pod: str, query: Query, kept_bytes: int) -> str:
        path = PODS.path(namespace, pod, "log")
        with self.open("GET", path, query=query, headers={"Accept": "*/*"}, read_seconds=10) as reply:
            return text_at_end(reply.stream(), kept_bytes)

    def request(self, method: str, path: str, **options: Any) -> Json:
        with self.open(method, path, **options) as response:
            return _decode(response)

    @contextmanager
    def open(
        self,
        method: str,
        path: str,
        *,
        query: Query | None = None,
        body: Json | None = None,
        headers: Mapping[str, str] | None = None,
        read_seconds: float = READ_SECONDS,
    ) -> Iterator[HTTPResponse]:
        """A successful response with its body still unread."""
        parameters = urlencode({key: value for key, value in (query or {}).items() if value != ""})
        target = f"{path}?{parameters}" if parameters else path

        def send(api: ApiClient) -> HTTPResponse:
            sent = {"Accept": "application/json", "Content-Type": "application/json", **(headers or {})}
            sent["User-Agent"] = "runyard"
            api.update_params_for_auth(sent, [], ["BearerToken"], path, method, None)
            reply = api.call_api(method, self.url + target, sent, body, None, (CONNECT_SECONDS, read_seconds))
            response: HTTPResponse = reply.response
            return response

        self._before_request()
        try:
            api = self._api
            response = send(api)
            if response.status == 401:
                response.drain_conn()
                response = send(self._reload(stale=api))
            try:
                if response.status >= 300:
                    raise _refusal(response)
                yield response
            finally:
                # A body read to its end has already gone back to the pool.
                response.close()
                response.release_conn()
        except (HTTPError, ApiException, OSError) as error:
            raise ClusterError(0, f"no answer from {self.url} ({_cause(error)})") from error

    def _connect(self) -> ApiClient:
        configuration = self.credentials.load()
        configuration.retries = False  # The default sleeps through 429s inside the call.
        configuration.keep_alive = True
        configuration.connection_pool_maxsize = 512  # Each watch and followed log holds a connection.
        api = ApiClient(configuration)
        verify_as_kubectl(api.rest_client.pool_manager)
        return api

    def _reload(self, stale: ApiClient) -> ApiClient:
        """Reads the credentials again, as the client never does after a token is rotated."""
        with self._reload_lock:
            if self._api is stale:
                try:
                    fresh = self._connect()
                except CredentialsError as error:
                    raise ClusterError(401, str(error)) from error
                if fresh.configuration.host != self.url:
                    raise ClusterError(401, f"{self.credentials} now names another server: restart Runyard")
                self._api = fresh
            return self._api


def text_at_end(chunks: Iterable[bytes], kept_bytes: int) -> str:
    """`limitBytes` would keep the start of the lines asked for, and the last words matter most."""
    kept = b""
    for chunk in chunks:
        kept = (kept + chunk)[-kept_bytes:]
    return kept.decode(errors="replace")


def _decode(response: HTTPResponse) -> Json:
    try:
        return mapping(loads(response.data))
    except orjson.JSONDecodeError as error:
        raise ClusterError(502, "the reply is not JSON") from error


def _refusal(response: HTTPResponse) -> ClusterError:
    try:
        body = _decode(response)
    except ClusterError:
        body = {}  # A proxy's own error page.
    wait = response.headers.get("Retry-After", "")
    return ClusterError.from_status(
        body, status=response.status, retry_after=int(wait) if wait.isdecimal() else 0
    )


def _cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return " ".join(str(getattr(error, "strerror", None) or error).split())
