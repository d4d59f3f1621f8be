"""Who is watching what."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from channels.db import database_sync_to_async
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone

from dashboard.pages.live_page import Snapshot
from jobs.models import Access

ACCESS_CHANGED = 4403
NO_SUCH_PAGE = 4404
BROKEN = 1011


@dataclass(eq=False)
class Viewer:
    """One socket. It holds only the newest snapshot, so a slow reader skips ahead and nothing piles up."""

    user_id: int
    password: str
    session_key: str
    access: Access
    url: str = ""
    latest: tuple[str, Snapshot] | None = None  # With the URL that it is of.
    close_code: int = 0
    wake: asyncio.Event = field(default_factory=asyncio.Event)

    def show(self, shown: Snapshot | int) -> None:
        if isinstance(shown, int):
            self.close_code = shown
        else:
            self.latest = (self.url, shown)
        self.wake.set()

    @classmethod
    async def of(cls, scope: Any) -> "Viewer | None":
        """Whoever opened a socket, if they are signed in."""
        user = scope["user"]
        if not user.is_authenticated:
            return None
        access = await database_sync_to_async(Access.of)(user)
        return cls(user.pk, user.password, scope["session"].session_key or "", access)


def no_longer_allowed(viewers: Collection[Viewer]) -> set[Viewer]:
    """Those who have signed out, or whose password or rights have changed since they connected."""
    if not viewers:
        return set()
    ids = {viewer.user_id for viewer in viewers}
    sessions = Session.objects.filter(
        pk__in={viewer.session_key for viewer in viewers}, expire_date__gt=timezone.now()
    )
    signed_in = set(sessions.values_list("pk", flat=True))
    passwords = dict(User.objects.filter(id__in=ids).values_list("id", "password"))
    rights = Access.of_users(ids)
    return {
        viewer
        for viewer in viewers
        if viewer.session_key not in signed_in
        or (viewer.password, viewer.access) != (passwords.get(viewer.user_id), rights.get(viewer.user_id))
    }
