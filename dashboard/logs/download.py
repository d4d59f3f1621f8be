"""Whole logs as text, or the lines in them that hold some words, streamed in constant memory."""

import time
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import Any

from asgiref.sync import sync_to_async
from django.db import connection
from django.http import StreamingHttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header
from rest_framework.request import Request
from rest_framework.views import APIView

from dashboard.api.authentication import user_now
from dashboard.logs import pace
from dashboard.logs.choice import Choice
from dashboard.pages.job import visible_job
from jobs.browse.logs import present_pods, reader_of
from jobs.cluster import ClusterError
from jobs.cluster.logs import Source
from jobs.formats.terminal import Lines, plain
from jobs.models import Access, Job

RECHECK_SECONDS = 1


class Download(APIView):
    """An APIView, so that it takes a token as well as a sign-in."""

    schema = None

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # Only refusals are JSON.

    def get(self, request: Request, uid: str) -> StreamingHttpResponse:
        job, choice = visible_job(Access.of(request.user), uid), Choice.of(request.query_params)
        sources = [choice.source(pod) for pod in present_pods(job, choice.pod)]
        search = request.query_params.get("search", "")
        connection.close()  # Django would keep it until the last byte is sent.
        chunks = _one(sources[0], search) if len(sources) == 1 else _each(sources, search)
        chunks = _while_allowed(chunks, request, job)
        # The first chunk is read here, while a refusal can still set the status.
        response = StreamingHttpResponse(
            _streamed(next(chunks), chunks), content_type="text/plain; charset=utf-8"
        )
        name = "-".join(
            filter(None, [choice.pod or job.name, choice.container, "previous" * choice.previous])
        )
        response["Content-Disposition"] = content_disposition_header(not search, f"{name}.log") or ""
        add_never_cache_headers(response)
        return response


def _one(source: Source, search: str) -> Generator[bytes, None, None]:
    chunks = reader_of(source).so_far()
    yield from _matching(chunks, search.lower()) if search else chunks


def _each(sources: list[Source], search: str) -> Generator[bytes, None, None]:
    for source in sources:
        yield f"==> {source.pod} <==\n".encode()
        try:
            yield from _one(source, search)
        except ClusterError as error:
            yield f"[Cannot read the log: {error.message}]\n".encode()
        yield b"\n"


def _matching(chunks: Iterator[bytes], search: str) -> Iterator[bytes]:
    lines = Lines()
    for chunk in chain(chunks, [b"\n"]):
        pace.wait_for(chunk)
        texts = (plain(text) for _, text in lines.feed(chunk))
        yield "".join(f"{text}\n" for text in texts if search in text.lower()).encode()


def _while_allowed(
    chunks: Generator[bytes, None, None], request: Request, job: Job
) -> Generator[bytes, None, None]:
    """A client can take as long as it likes over a download, and may lose its right meanwhile."""
    checked_at = time.monotonic()
    with closing(chunks):
        for chunk in chunks:
            if time.monotonic() - checked_at >= RECHECK_SECONDS:
                is_allowed = Job.objects.visible_to(Access.of(user_now(request))).filter(id=job.id).exists()
                connection.close()
                if not is_allowed:
                    yield b"\n[Stopped: you may no longer read this log.]\n"
                    return
                checked_at = time.monotonic()
            yield chunk


async def _streamed(first: bytes, rest: Generator[bytes, None, None]) -> AsyncIterator[bytes]:
    """Django would read a plain iterator to its end first. This waits in the request's own thread."""
    read = sync_to_async(lambda: next(rest, None))
    try:
        yield first
        while (chunk := await read()) is not None:
            yield chunk
    finally:
        await sync_to_async(rest.close)()
