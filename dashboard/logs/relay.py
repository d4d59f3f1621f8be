"""Passes lines from feeds to followers, in rounds that serve all of this process's followers at once."""

import asyncio
import logging
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from dashboard.live.viewers import ACCESS_CHANGED, BROKEN, no_longer_allowed
from dashboard.logs.feed import Feed
from dashboard.logs.follower import Follower
from jobs import metrics
from jobs.cluster.logs import Source
from jobs.models import Pod

log = logging.getLogger(__name__)

ROUND_SECONDS = 0.25
MAX_FEEDS = 400  # Each is a thread and a connection, and a process may be allowed only 1,024 files.
PODS_SECONDS = 1

_POD_FIELDS = ("cluster", "job_uid", "uid", "namespace", "name", "container", "started_at", "failed_at")


class Relay:
    def __init__(self) -> None:
        self._followers: set[Follower] = set()
        metrics.SOCKETS.labels("log").set_function(lambda: len(self._followers))
        self._task: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "logs")
        self.feeds: dict[Source, Feed] = {}  # Only that thread changes these three.
        self._pods: dict[tuple[int, str], list[Pod]] = {}
        self._pods_due = 0.0

    def join(self, follower: Follower) -> None:
        self._followers.add(follower)
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._work())

    def leave(self, follower: Follower) -> None:
        self._followers.discard(follower)

    async def _work(self) -> None:
        try:
            while followers := list(self._followers):
                began = time.monotonic()
                gathered = await asyncio.wrap_future(self._thread.submit(self._round, followers))
                for follower, news in gathered.items():
                    if isinstance(news, int):
                        follower.viewer.close_code = news
                        self.leave(follower)
                    else:
                        follower.message, follower.ready = news, False
                    follower.viewer.wake.set()
                # However many follow, most of the time is left for requests.
                await asyncio.sleep(min(max(ROUND_SECONDS, (time.monotonic() - began) * 5), 2))
        finally:
            self._thread.submit(self._keep_only, set())

    def _round(self, followers: list[Follower]) -> dict[Follower, str | int]:
        """For each that has one, a message or the code to close with."""
        try:
            self._read_pods({(each.job.cluster_id, each.job.uid) for each in followers})
            news = {each: self._serve(each) for each in followers}
            # Checked last, so that nothing printed after a revocation is ever sent.
            revoked = no_longer_allowed([each.viewer for each in followers])
        except Exception:
            log.exception("Could not pass logs on")
            return dict.fromkeys(followers, BROKEN)
        finally:
            connection.close()
            self._keep_only({feed.source for each in followers for feed in each.places})
        return {
            each: said
            for each in followers
            if (said := ACCESS_CHANGED if each.viewer in revoked else news[each])
        }

    def _read_pods(self, jobs: set[tuple[int, str]]) -> None:
        if time.monotonic() < self._pods_due and jobs <= self._pods.keys():
            return
        found = defaultdict(list)
        present = Pod.objects.filter(job_uid__in=[uid for _, uid in jobs], deleted_at=None)
        # By length first, so that worker-2 comes before worker-10.
        for pod in sorted(present.only("role", *_POD_FIELDS), key=lambda p: (p.role, len(p.name), p.name)):
            found[pod.cluster_id, pod.job_uid].append(pod)
        self._pods, self._pods_due = {job: found[job] for job in jobs}, time.monotonic() + PODS_SECONDS

    def _serve(self, follower: Follower) -> str:
        pods = self._pods[follower.job.cluster_id, follower.job.uid]
        wanted = follower.wanted(pods)
        for source in wanted:
            if source not in self.feeds and len(self.feeds) < MAX_FEEDS:
                self.feeds[source] = Feed(source)
        feeds = [self.feeds[source] for source in wanted if source in self.feeds]
        follower.attach(feeds, pods)
        return follower.news(pods, crowded=len(feeds) < len(wanted)) if follower.ready else ""

    def _keep_only(self, sources: set[Source]) -> None:
        for source in self.feeds.keys() - sources:
            self.feeds.pop(source).close()


relay = Relay()
