"""Sharing a PostgreSQL database with other processes: who is there, and which of them leads."""

import hashlib
import logging
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import CommandError
from django.db import DEFAULT_DB_ALIAS, Error, connection, connections, transaction
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.crypto import salted_hmac

from jobs import database, hints
from jobs.models import Lease, Process

log = logging.getLogger(__name__)

BEAT_SECONDS = 1
_TRUSTED_SECONDS = 6  # A leader that cannot renew stops acting well before anyone may take over.

Duties = Callable[[], AbstractContextManager[object]]


class Membership:
    """With `duties`, it competes for the lease, and carries them out while it holds it."""

    def __init__(self, command: str, duties: Duties | None, *, serves_pages: bool) -> None:
        self._key = salted_hmac("process", "", algorithm="sha1").hexdigest()[:16] if serves_pages else ""
        self._id, self._command, self._duties = uuid.uuid4().hex, command, duties
        redis = urlsplit(settings.REDIS_URL)
        place = f"{redis.hostname}:{redis.port or 6379}" if redis.hostname else redis.path
        self._layer = hashlib.sha256(place.encode()).hexdigest()[:16] if place else self._id
        self._leads = self._is_busy = False
        self._changed, self._stopping, self._left = (threading.Event() for _ in range(3))
        self._beater = threading.Thread(target=self._keep_beating, name="lease", daemon=True)
        self._worker = threading.Thread(target=self._keep_working, name="duties", daemon=True)

    def __enter__(self) -> None:
        self._join()
        if self._duties:
            Lease.taken_as, Lease.trusted_until = self._id, 0
        self._beater.start()
        self._worker.start()

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._changed.set()
        self._worker.join(15)
        self._left.set()
        self._beater.join(3)

    def _join(self) -> None:
        """Refuses where another process would not get its hints, or not accept its cookies."""
        same_key = Q(key__in=("", self._key)) if self._key else Q()
        strangers = Process.objects.filter(seen_at__gt=Now() - Lease.LASTS).exclude(
            same_key, layer=self._layer
        )
        first_seen: dict[str, object] = {}
        while True:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(f"LOCK TABLE {Process._meta.db_table} IN EXCLUSIVE MODE")
                if not (found := list(strangers.all())):
                    Process.objects.filter(seen_at__lte=Now() - Lease.LASTS).delete()
                    self._show_life()
                    break
            # One that was killed a moment ago looks the same, until its heartbeat is overdue.
            for other in found:
                if first_seen.setdefault(other.id, other.seen_at) != other.seen_at:
                    harm, name = (
                        ("pages would miss updates", "REDIS_URL")
                        if other.layer != self._layer
                        else ("people would be signed out", "SECRET_KEY")
                    )
                    raise CommandError(
                        f"`runyard {other.command}` on {other.host} is using this database, and {harm}. "
                        f"Give every process the same RUNYARD_{name}. To change it, stop them all first."
                    )
            time.sleep(BEAT_SECONDS / 2)
        database.release()

    def _show_life(self) -> None:
        if not Process.objects.filter(id=self._id).update(seen_at=Now()):
            named = {
                "command": self._command,
                "host": socket.gethostname(),
                "layer": self._layer,
                "key": self._key,
            }
            Process.objects.create(id=self._id, **named, started_at=Now(), seen_at=Now())

    def _keep_beating(self) -> None:
        # Outside the pool, so that no crowd of requests can cost it the lease.
        own = connections.create_connection(DEFAULT_DB_ALIAS)
        own.settings_dict = own.settings_dict | {"OPTIONS": own.settings_dict["OPTIONS"] | {"pool": False}}
        connections[DEFAULT_DB_ALIAS] = own
        was_failing = False
        while True:
            try:
                if self._left.is_set():
                    Lease.objects.filter(holder=self._id).update(renewed_at=Now() - Lease.LASTS)
                    Process.objects.filter(id=self._id).delete()
                    return connection.close()
                self._beat()
                was_failing = False
            except Error as error:
                if not was_failing:
                    log.warning("The database does not answer: %s", error)
                was_failing = True
                connection.close()
                if self._left.is_set():
                    return None
            self._left.wait(BEAT_SECONDS)

    def _beat(self) -> None:
        self._show_life()
        if not self._duties:
            return
        began, claim = time.monotonic(), Q(holder=self._id)
        # Not while work from an earlier term is winding down: the fence would let it through.
        if not (self._is_busy or self._stopping.is_set()):
            claim |= Q(renewed_at__lte=Now() - Lease.LASTS)
            if not Lease.objects.exists():
                Lease.objects.bulk_create([Lease(1, self._id, Now())], ignore_conflicts=True)
        leads = bool(Lease.objects.filter(claim).update(holder=self._id, renewed_at=Now()))
        Lease.trusted_until = began + _TRUSTED_SECONDS if leads else 0
        if leads != self._leads:
            log.warning("This process now leads." if leads else "Another process has taken over.")
            self._leads, self._is_busy = leads, True
            self._changed.set()

    def _keep_working(self) -> None:
        while not self._stopping.is_set():
            if not (self._leads and self._duties):
                self._is_busy = False
                self._wait()
                continue
            self._is_busy = True
            try:
                with self._duties():
                    hints.announce([hints.CLUSTER])
                    database.release()
                    while self._leads and not self._stopping.is_set():
                        self._wait()
            except Exception:
                log.exception("The mirror could not start, and will try again")
                self._stopping.wait(BEAT_SECONDS)
            connection.close()

    def _wait(self) -> None:
        self._changed.wait(BEAT_SECONDS)
        self._changed.clear()
