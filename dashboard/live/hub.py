"""Knows who watches which view, and hands each view to its viewers when it changes."""

import asyncio
import contextlib
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db import connection

from dashboard.live import views
from dashboard.live.listener import Listener
from dashboard.live.viewers import ACCESS_CHANGED, BROKEN, Viewer, no_longer_allowed
from dashboard.live.views import Shown, View, ViewKey
from jobs import database, hints, metrics

log = logging.getLogger(__name__)

# How long a revoked viewer stays connected on a quiet cluster. Nothing is sent to it meanwhile.
CHECK_SECONDS = 1
SWEEP_SECONDS = 10  # Hints may be lost, so every view is rendered this often anyway.


class Hub:
    def __init__(self) -> None:
        self._views: dict[ViewKey, View] = {}
        self._audiences: dict[View, frozenset[Viewer]] = {}
        self._watching: dict[Viewer, View] = {}
        self._newcomers: set[Viewer] = set()
        self._topics: set[str] = set()
        self._wake = asyncio.Event()
        self._listener = Listener(self._hear)
        self._comings = views.Comings()
        self._swept_at = self._checked_at = 0.0
        metrics.SOCKETS.labels("page").set_function(lambda: len(self._watching))
        metrics.LAYER_UP.set_function(lambda: not self._listener.is_deaf)

    def watch(self, viewer: Viewer, url: str) -> None:
        self.leave(viewer)
        viewer.url, key = url, (url, viewer.access.shared)
        view = self._watching[viewer] = self._views.setdefault(key, View(key))
        self._audiences[view] = self._audiences.get(view, frozenset()) | {viewer}
        self._newcomers.add(viewer)
        self._wake.set()

    def leave(self, viewer: Viewer) -> None:
        self._newcomers.discard(viewer)
        if view := self._watching.pop(viewer, None):
            self._audiences[view] -= {viewer}
            if not self._audiences[view]:
                del self._audiences[view], self._views[view.key]

    async def lifespan(self, scope: Any, receive: Any, send: Any) -> None:
        await receive()
        self._wake = asyncio.Event()
        hints.send_through(asyncio.get_running_loop())
        with ThreadPoolExecutor(1, "live") as renderer:
            tasks = [asyncio.create_task(self._listener.run()), asyncio.create_task(self._work(renderer))]
            await send({"type": "lifespan.startup.complete"})
            await receive()
            hints.send_through(None)
            for task in tasks:
                task.cancel()
            renderer.submit(lambda: connection.close())
        await send({"type": "lifespan.shutdown.complete"})

    def _hear(self, topics: list[str]) -> None:
        if self._audiences:
            self._topics.update(topics)
            self._wake.set()
        else:
            self._swept_at = 0  # So that the next viewer gets nothing that was remembered.

    async def _work(self, renderer: ThreadPoolExecutor) -> None:
        next_turn = 0.0
        while True:
            is_behind = any(view.stale_since is not None for view in self._audiences)
            pause = next_turn - time.monotonic() if is_behind else CHECK_SECONDS if self._audiences else None
            if any(view.has_other_jobs for view in self._audiences):
                pause = 0
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._wake.wait()
            self._wake.clear()
            topics, self._topics, began = self._topics, set(), time.monotonic()
            has_time = began >= next_turn
            audiences = dict(self._audiences)
            shown = await asyncio.wrap_future(
                renderer.submit(self._round, audiences, set(self._newcomers), topics, has_time)
            )
            for viewer, (view, each) in shown.items():
                if self._watching.get(viewer) is view:
                    self._newcomers.discard(viewer)
                    viewer.show(each)
            # What follows gathers meanwhile, which leaves time for the mirror and for requests.
            took = time.monotonic() - began
            if has_time and (topics or is_behind):
                next_turn = began + min(5 * took, took + 1)
            await asyncio.sleep(min(took / 3, 0.25))

    def _round(
        self,
        audiences: dict[View, frozenset[Viewer]],
        newcomers: set[Viewer],
        topics: set[str],
        has_time: bool,
    ) -> dict[Viewer, tuple[View, Shown]]:
        now = time.monotonic()
        if sweep := now - self._swept_at > (CHECK_SECONDS if self._listener.is_deaf else SWEEP_SECONDS):
            self._swept_at = now
        if check_all := now - self._checked_at > CHECK_SECONDS:
            self._checked_at = now
        try:
            changed = set(views.update(audiences, topics, self._comings, sweep=sweep, has_time=has_time))
            told = {
                viewer: (view, view.shown)
                for view, audience in audiences.items()
                if view.shown is not None
                # What a newcomer's page came with may be newer than a view that awaits its turn.
                for viewer in (
                    audience if view in changed else audience & newcomers if view.stale_since is None else ()
                )
            }
            # Checked last, so that nothing read after a revocation is ever sent.
            checked = (
                {each: view for view, audience in audiences.items() for each in audience}
                if check_all
                else {each: view for each, (view, _) in told.items()}
            )
            return told | {viewer: (checked[viewer], ACCESS_CHANGED) for viewer in no_longer_allowed(checked)}
        except Exception:
            log.exception("Could not bring the open pages up to date")
            connection.close()
            self._swept_at = 0
            return {viewer: (view, BROKEN) for view, audience in audiences.items() for viewer in audience}
        finally:
            if not topics:  # While changes keep coming, it would need the connection again at once.
                database.release()


hub = Hub()
