"""A page's socket. The page sends `{"url": ...}`, and gets that view whole, then whatever changes in it."""

import asyncio
import contextlib
from functools import lru_cache

import orjson
from channels.generic.websocket import AsyncWebsocketConsumer

from dashboard.live.hub import hub
from dashboard.live.viewers import ACCESS_CHANGED, NO_SUCH_PAGE, Viewer
from dashboard.pages.live_page import Snapshot
from jobs.formats.objects import text

HEARTBEAT_SECONDS = 5


class PageSocket(AsyncWebsocketConsumer):
    channel_layer_alias = ""  # The hub listens for all of them.
    viewer: Viewer | None = None
    _shown: Snapshot | None = None

    async def connect(self) -> None:
        # Accepted either way, because a browser cannot see why a handshake was refused.
        await self.accept()
        self.viewer = await Viewer.of(self.scope)
        if not self.viewer:
            return await self.close(ACCESS_CHANGED)
        self._sender = asyncio.create_task(self._keep_sending(self.viewer))
        return None

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        url = ""
        with contextlib.suppress(orjson.JSONDecodeError):
            url = text(orjson.loads(text_data or ""), "url")
        if self.viewer and url:
            # The page has been replaced, even if its URL is the same.
            self._shown = self.viewer.latest = None
            hub.watch(self.viewer, url)
        elif self.viewer:
            await self.close(NO_SUCH_PAGE)

    async def disconnect(self, code: int) -> None:
        if self.viewer:
            hub.leave(self.viewer)
            self._sender.cancel()

    async def _keep_sending(self, viewer: Viewer) -> None:
        with contextlib.suppress(OSError, RuntimeError):  # The other end has just gone.
            while True:
                try:
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await viewer.wake.wait()
                except TimeoutError:
                    await self.send("{}")
                    continue
                viewer.wake.clear()
                if viewer.close_code:
                    hub.leave(viewer)
                    return await self.close(viewer.close_code)
                if viewer.latest and viewer.latest[0] == viewer.url:
                    before, self._shown = self._shown, viewer.latest[1]
                    if message := _difference(viewer.url, before, self._shown):
                        await self.send(message)
        return None


@lru_cache(maxsize=128)
def _difference(url: str, before: Snapshot | None, after: Snapshot) -> str:
    """The elements that changed, and the ids of the rows if their order did."""
    known = before.elements if before else {}
    html = [element for id_, element in after.elements.items() if known.get(id_) != element]
    order: dict[str, object] = (
        {} if before and list(before.rows) == list(after.rows) else {"rows": " ".join(after.rows)}
    )
    texts = {id_: words for id_, words in after.texts.items() if not before or before.texts.get(id_) != words}
    extra = order | ({"texts": texts} if texts else {})
    return orjson.dumps({"url": url, "html": html, **extra}).decode() if html or extra else ""
