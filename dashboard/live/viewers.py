"""Who is watching what."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from channels.db import database_sync_to_async
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models import Model
from django.utils import timezone

from dashboard.pages.live_page import Snapshot
from jobs import database
from jobs.kinds.facts import EPOCH
from jobs.models import Access, Cluster, Grant

ACCESS_CHANGED = 4403
NO_SUCH_PAGE = 4404
BROKEN = 1011
# All that `no_longer_allowed` reads. While none of it changes, nobody need be checked again.
_DECIDING: dict[type[Model], Sequence[str]] = {
    Session: ("session_key", "expire_date"),
    User: ("id", "username", "password", "is_active", "is_superuser"),
    User.groups.through: ("user_id", "group_id"),
    Grant: [field.attname for field in Grant._meta.concrete_fields],
    Cluster: ("id", "name", "configured"),
}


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
    allowed_by: int | None = None  # The digest under which it was last checked.
    allowed_until: datetime = EPOCH
    wake: asyncio.Event = field(default_factory=asyncio.Event)

    def show(self, shown: Snapshot | int) -> None:
        if isinstance(shown, int):
            self.close_code = shown
        else:
            self.latest = (self.url, shown)
        self.wake.set()

    @classmethod
    async def of(cls, scope: Any) -> Viewer | None:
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
    digest, now = database.digest(_DECIDING), timezone.now()
    if not (doubted := [each for each in viewers if each.allowed_by != digest or each.allowed_until <= now]):
        return set()
    ids = {viewer.user_id for viewer in doubted}
    sessions = Session.objects.filter(pk__in={viewer.session_key for viewer in doubted}, expire_date__gt=now)
    signed_in = dict(sessions.values_list("pk", "expire_date"))
    passwords = dict(User.objects.filter(id__in=ids).values_list("id", "password"))
    rights, revoked = Access.of_users(ids), set()
    for viewer in doubted:
        is_same = (viewer.password, viewer.access) == (
            passwords.get(viewer.user_id),
            rights.get(viewer.user_id),
        )
        if is_same and viewer.session_key in signed_in:
            viewer.allowed_by, viewer.allowed_until = digest, signed_in[viewer.session_key]
        else:
            revoked.add(viewer)
    return revoked
