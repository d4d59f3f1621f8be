"""Keeps asking which cluster this is and what it serves, and has the watches follow."""

import logging
import threading

from django.db import connection as database
from django.db import transaction
from django.utils import timezone

from jobs import hints
from jobs.cluster import Client, ClusterError
from jobs.cluster.connection import Connection, connections
from jobs.cluster.discovery import identify
from jobs.cluster.reflector import Timing
from jobs.kinds.registry import COMMAND_KINDS
from jobs.mirror.heartbeat import Heartbeat
from jobs.mirror.sources import KINDS
from jobs.mirror.watches import Watches
from jobs.models import Cluster, KindStatus, SyncState
from jobs.queues import kueue
from jobs.queues.gangs import COSCHEDULING_GROUP

log = logging.getLogger(__name__)


class Mirror:
    def __init__(
        self,
        client: Client,
        *,
        simulated: bool = False,
        platform: str = "",
        timing: Timing | None = None,
        rediscover_seconds: float = 5,
    ) -> None:
        self._connection = Connection(
            client,
            {kind.group for kind in (*KINDS.values(), *COMMAND_KINDS, kueue.VISIBILITY, COSCHEDULING_GROUP)},
        )
        self._simulated = simulated
        self._platform = platform
        self._timing = timing or Timing()
        self._rediscover_seconds = rediscover_seconds
        self._doubt = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="mirror", daemon=True)
        self._trouble = ""

    def __enter__(self) -> "Mirror":
        try:
            identity = identify(self._connection.client)
        except ClusterError:
            identity = ""  # Pages work while the cluster is down, on what was last seen at its address.
        self._adopt(identity)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._doubt.set()
        self._thread.join(2)  # It may be waiting on a cluster that does not answer.
        self._release()

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._doubt.clear()
            try:
                self._look()
            except Exception:
                log.exception("Looking at the cluster failed")
                database.close()
            self._stopping.wait(min(0.5, self._rediscover_seconds))
            self._doubt.wait(0 if self._trouble else self._rediscover_seconds)
        database.close()

    def _look(self) -> None:
        try:
            identity = identify(self._connection.client)
            catalogue = self._connection.rediscover()
        except ClusterError as error:
            self._heartbeat.skip()
            return self._note_trouble(error.message)
        if self._stopping.is_set():
            return None
        if identity and identity != self._cluster.identity:
            self._release()
            self._adopt(identity)
        self._note_trouble("")
        self._watches.follow(catalogue, self._stopping)
        return self._heartbeat.beat()

    def _adopt(self, identity: str) -> None:
        """Makes this the one configured cluster, with every kind yet to load."""
        client, now = self._connection.client, timezone.now()
        with transaction.atomic():
            at_address = Cluster.objects.filter(url=client.url).order_by("-configured", "-id")
            if identity:
                known = (
                    Cluster.objects.filter(identity=identity).first()
                    or at_address.filter(identity=client.url).first()
                )
            else:
                known = at_address.first()
            cluster = known or Cluster(identity=client.url, platform=self._platform)
            cluster.identity = identity or cluster.identity
            cluster.name, cluster.url = client.credentials.context or "in-cluster", client.url
            cluster.configured, cluster.simulated = True, self._simulated
            cluster.trouble, cluster.trouble_since = "", None
            cluster.save()
            Cluster.objects.exclude(id=cluster.id).update(configured=False)
            cluster.kinds.all().delete()
            KindStatus.objects.bulk_create(
                KindStatus(cluster=cluster, source=key, state=SyncState.LOADING, since=now) for key in KINDS
            )
        self._cluster, self._trouble = cluster, ""
        self._heartbeat = Heartbeat(cluster.id)
        connections[cluster.id] = self._connection
        self._watches = Watches(cluster.id, self._connection, self._timing, self._doubt)
        hints.announce([hints.CLUSTER])

    def _release(self) -> None:
        self._watches.stop()
        connections.pop(self._cluster.id, None)

    def _note_trouble(self, trouble: str) -> None:
        if bool(trouble) == bool(self._trouble):
            return
        log.warning("%s", f"Cannot reach the cluster: {trouble}" if trouble else "The cluster answers again.")
        since = timezone.now() if trouble else None
        Cluster.objects.filter(id=self._cluster.id).update(trouble=trouble, trouble_since=since)
        self._trouble = trouble
        hints.announce([hints.CLUSTER])
