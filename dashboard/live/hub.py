"""Listens for hints once for the whole process, and renders each view once for all who share it."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from channels.layers import get_channel_layer
from django.db import OperationalError, connection
from django.http import Http404

from dashboard.live.viewers import ACCESS_CHANGED, BROKEN, NO_SUCH_PAGE, Viewer, no_longer_allowed
from dashboard.pages.live_page import LivePage, Snapshot
from jobs import database, hints, metrics
from jobs.models import Access

log = logging.getLogger(__name__)

# How long a revoked viewer stays connected on a quiet cluster. Nothing is sent to it meanwhile.
CHECK_SECONDS = 1
SWEEP_SECONDS = 10  # Hints may be lost, so every view is rendered this often anyway.
_ECHO_SECONDS = 3

ViewKey = tuple[str, Access]
Shown = Snapshot | int  # Or the code to close with.


class Hub:
    def __init__(self) -> None:
        self._viewers: set[Viewer] = set()
        metrics.SOCKETS.labels("page").set_function(lambda: len(self._viewers))
        self._topics: set[str] = set()
        self._wake = asyncio.Event()
        self._views: dict[ViewKey, Snapshot] = {}  # Only the rendering thread uses these two.
        self._swept_at = 0.0
        self._is_deaf = False
        metrics.LAYER_UP.set_function(lambda: not self._is_deaf)

    def watch(self, viewer: Viewer, url: str) -> None:
        viewer.url = url
        self._viewers.add(viewer)
        self._wake.set()

    def leave(self, viewer: Viewer) -> None:
        self._viewers.discard(viewer)

    async def lifespan(self, scope: Any, receive: Any, send: Any) -> None:
        await receive()
        self._wake = asyncio.Event()
        hints.send_through(asyncio.get_running_loop())
        with ThreadPoolExecutor(1, "live") as renderer:
            tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._work(renderer))]
            await send({"type": "lifespan.startup.complete"})
            await receive()
            hints.send_through(None)
            for task in tasks:
                task.cancel()
            renderer.submit(lambda: connection.close())
        await send({"type": "lifespan.shutdown.complete"})

    async def _listen(self) -> None:
        """While the layer is away it hears nothing, so the views are swept every second instead."""
        layer: Any = get_channel_layer()
        while True:
            try:
                channel = await asyncio.wait_for(layer.new_channel(), _ECHO_SECONDS)
                await self._keep_listening(layer, channel)
            except Exception as error:
                if not self._is_deaf:
                    log.warning("The channel layer does not answer, so pages update each second: %r", error)
                self._is_deaf = True
                with contextlib.suppress(Exception):
                    await asyncio.wait_for(layer.flush(), _ECHO_SECONDS)
                await asyncio.sleep(CHECK_SECONDS)

    async def _keep_listening(self, layer: Any, channel: str) -> None:
        async def receive() -> None:
            while True:
                topics = (await layer.receive(channel))["topics"]
                heard.set()
                if topics:
                    self._topics.update(topics)
                    self._wake.set()

        heard = asyncio.Event()
        receiver = asyncio.create_task(receive())
        try:
            while True:
                # A subscription can die in silence, so it must hear its own voice.
                heard.clear()
                async with asyncio.timeout(_ECHO_SECONDS):
                    await layer.group_add(hints.GROUP, channel)  # Membership expires.
                    while not heard.is_set():
                        await layer.send(channel, {"type": hints.GROUP, "topics": []})
                        with contextlib.suppress(TimeoutError):
                            await asyncio.wait_for(heard.wait(), 0.5)
                if self._is_deaf:
                    self._is_deaf, self._swept_at = False, 0
                await asyncio.sleep(_ECHO_SECONDS)
        finally:
            receiver.cancel()

    async def _work(self, renderer: ThreadPoolExecutor) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), CHECK_SECONDS)
            self._wake.clear()
            topics, self._topics = self._topics, set()
            watching = {viewer: (viewer.url, viewer.access.shared) for viewer in self._viewers}
            began = time.monotonic()
            shown = await asyncio.wrap_future(renderer.submit(self._round, watching, topics))
            for viewer, each in shown.items():
                _show(viewer, watching[viewer][0], each)
            # The first change goes at once. Those that follow gather here, which leaves time for requests.
            await asyncio.sleep(min((time.monotonic() - began) / 2, 1))

    def _round(self, watching: dict[Viewer, ViewKey], topics: set[str]) -> dict[Viewer, Shown]:
        if sweep := time.monotonic() - self._swept_at > (CHECK_SECONDS if self._is_deaf else SWEEP_SECONDS):
            self._swept_at = time.monotonic()
        earlier, self._views = {} if sweep else self._views, {}
        try:
            views = {key: _view(key, earlier.get(key), topics) for key in set(watching.values())}
            # Checked last, so that nothing read after a revocation is ever sent.
            revoked = no_longer_allowed(watching) if watching else set()
        except Exception:
            log.exception("Could not bring the open pages up to date")
            connection.close()
            return dict.fromkeys(watching, BROKEN)
        finally:
            database.release()
        self._views = {key: view for key, view in views.items() if isinstance(view, Snapshot)}
        return {
            viewer: ACCESS_CHANGED if viewer in revoked else views[key] for viewer, key in watching.items()
        }


def _view(key: ViewKey, earlier: Snapshot | None, topics: Collection[str]) -> Shown:
    if earlier and earlier.topics.isdisjoint(topics):
        return earlier
    try:
        return LivePage.at(*key).snapshot()
    except Http404:
        return NO_SUCH_PAGE
    except OperationalError:
        raise  # Every other view would wait as long to learn the same.
    except Exception:
        log.exception("Could not render %r", key[0])
        return BROKEN


def _show(viewer: Viewer, url: str, shown: Shown) -> None:
    if isinstance(shown, int):
        viewer.close_code = shown
    elif viewer.latest and viewer.latest[1] is shown:
        return
    else:
        viewer.latest = (url, shown)
    viewer.wake.set()


hub = Hub()
