"""A log's socket. The browser answers each message when it wants the next."""

import asyncio
import contextlib
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.http import Http404, QueryDict

from dashboard.live.viewers import ACCESS_CHANGED, NO_SUCH_PAGE, Viewer
from dashboard.logs.choice import Choice
from dashboard.logs.follower import Follower
from dashboard.logs.relay import relay
from dashboard.pages.job import visible_job


class LogSocket(AsyncWebsocketConsumer):
    channel_layer_alias = ""
    follower: Follower | None = None

    async def connect(self) -> None:
        scope: Any = self.scope
        await self.accept()  # A browser cannot see why a handshake was refused.
        if not (viewer := await Viewer.of(scope)):
            return await self.close(ACCESS_CHANGED)
        try:
            job = await database_sync_to_async(visible_job)(
                viewer.access, scope["url_route"]["kwargs"]["uid"]
            )
        except Http404:
            return await self.close(NO_SUCH_PAGE)
        self.follower = Follower(viewer, job, Choice.of(QueryDict(scope["query_string"])))
        self._sender = asyncio.create_task(self._keep_sending(self.follower))
        return relay.join(self.follower)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self.follower and not self.follower.message:
            self.follower.ready = True

    async def disconnect(self, code: int) -> None:
        if self.follower:
            relay.leave(self.follower)
            self._sender.cancel()

    async def _keep_sending(self, follower: Follower) -> None:
        with contextlib.suppress(OSError, RuntimeError):  # The other end has just gone.
            while await follower.viewer.wake.wait() and not follower.viewer.close_code:
                follower.viewer.wake.clear()
                message, follower.message = follower.message, ""
                await self.send(message)
            await self.close(follower.viewer.close_code)
