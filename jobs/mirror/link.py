"""A way to a cluster, for actions and logs, in a process that may not be the one that mirrors it."""

import logging
import threading
import time

from django.db import Error
from django.db import connection as database

from jobs.cluster import Client, ClusterError
from jobs.cluster.connection import Connection, connections
from jobs.cluster.discovery import identify
from jobs.mirror.sources import GROUPS
from jobs.models import Cluster

log = logging.getLogger(__name__)

_REDISCOVER_SECONDS = 5


class Link:
    def __init__(self, client: Client) -> None:
        self._connection = Connection(client, GROUPS)
        self._stopping = threading.Event()
        self._cluster_id: int | None = None

    def __enter__(self) -> None:
        threading.Thread(target=self._run, name="link", daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()

    def _run(self) -> None:
        looked_at = 0.0
        while not self._stopping.is_set():
            if self._cluster_id not in connections or time.monotonic() - looked_at > _REDISCOVER_SECONDS:
                looked_at = time.monotonic()
                try:
                    self._look()
                except ClusterError, Error:
                    pass  # The mirror reports a cluster that is down, and the lease a database.
                except Exception:
                    log.exception("Looking at the cluster failed")
                database.close()
            self._stopping.wait(0.5)

    def _look(self) -> None:
        client = self._connection.client
        identity = identify(client)
        self._connection.rediscover()
        # By identity, so that a kubeconfig unlike the mirror's cannot send a job to the wrong cluster.
        same = Cluster.objects.filter(
            **({"identity": identity} if identity else {"url": client.url}), configured=True
        )
        found = same.values_list("id", flat=True).first()
        if self._cluster_id not in (None, found):
            connections.pop(self._cluster_id or 0, None)
        if found:
            connections.setdefault(found, self._connection)
        self._cluster_id = found
