"""A file that is made as fast as it is taken, and only for as long as its reader has the right."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import closing
from itertools import chain

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header

from jobs import database

log = logging.getLogger(__name__)

RECHECK_SECONDS = 1
STOPPED = b"[Stopped before the end: your sign-in or your rights have changed.]\n"

Chunks = Generator[bytes]


class Revoked(Exception):
    pass


class Download(StreamingHttpResponse):
    def __init__(self, chunks: Chunks, filename: str, media_type: str, *, attachment: bool = True) -> None:
        super().__init__(chunks, content_type=f"{media_type}; charset=utf-8")  # Django will close them.
        # The first is read now, while a refusal can still set the status.
        self.streaming_content = chain([next(chunks)], chunks)
        self["Content-Disposition"] = content_disposition_header(attachment, filename) or ""
        add_never_cache_headers(self)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Django's own would read a synchronous iterator to its end before sending any of it."""
        chunks = iter(self)
        read = sync_to_async(lambda: next(chunks, None))
        try:
            while (chunk := await read()) is not None:
                yield chunk
        except Revoked:
            log.warning("Broke off a download, because its reader's sign-in or rights have changed.")
            # Django then tidies up without ending the response, so the client reports a failed transfer.
            raise asyncio.CancelledError from None


def while_allowed(chunks: Chunks, is_allowed: Callable[[], bool]) -> Chunks:
    """A client can take as long as it likes. The last line is for one that overlooks a failed transfer."""
    checked_at, sent = time.monotonic(), b"\n"
    with closing(chunks):
        for chunk in chunks:
            if time.monotonic() - checked_at >= RECHECK_SECONDS:
                may_go_on = is_allowed()
                database.release()
                if not may_go_on:
                    yield STOPPED if sent.endswith(b"\n") else b"\n" + STOPPED
                    raise Revoked
                checked_at = time.monotonic()
            sent = chunk or sent
            yield chunk
