"""Hears the hints of the channel layer, once for the whole process."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import Any

from channels.layers import get_channel_layer

from jobs import hints

log = logging.getLogger(__name__)

_ECHO_SECONDS = 3


class Listener:
    def __init__(self, tell: Callable[[list[str]], None]) -> None:
        self._tell = tell
        self.is_deaf = False

    async def run(self) -> None:
        layer: Any = get_channel_layer()
        while True:
            try:
                await self._listen(layer, await asyncio.wait_for(layer.new_channel(), _ECHO_SECONDS))
            except Exception as error:
                if not self.is_deaf:
                    log.warning("The channel layer does not answer, so pages update each second: %r", error)
                self.is_deaf = True
                with contextlib.suppress(Exception):
                    await asyncio.wait_for(layer.flush(), _ECHO_SECONDS)
                await asyncio.sleep(1)

    async def _listen(self, layer: Any, channel: str) -> None:
        async def receive() -> None:
            while True:
                topics = (await layer.receive(channel))["topics"]
                heard.set()
                if topics:
                    self._tell(topics)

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
                if self.is_deaf:
                    self.is_deaf = False
                    self._tell([hints.CLUSTER])  # Every view follows that one.
                await asyncio.sleep(_ECHO_SECONDS)
        finally:
            receiver.cancel()
