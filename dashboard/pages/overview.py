"""The overview: how full is the cluster, what is stuck, what just failed, and what runs next?"""

from datetime import datetime, timedelta
from itertools import islice
from operator import itemgetter

from django.db.models import QuerySet, Sum
from django.utils import timezone

from dashboard.pages.by_cluster import ByCluster
from dashboard.pages.jobs import JobsPage
from dashboard.pages.live_page import Snapshot, element
from dashboard.pages.queues import bar
from jobs import hints
from jobs.browse import counts, occupants
from jobs.browse.filters import JobFilter
from jobs.browse.lines import line_of
from jobs.browse.pools import Pool, pools_of
from jobs.browse.runs import Recent
from jobs.browse.standing import Standing, standings
from jobs.kinds.facts import State
from jobs.kinds.resources import is_gpu
from jobs.models import Job, Schedule
from jobs.queues.facts import HOPELESS

SHOWN = 6
SHOWN_QUEUES = 12
_LOOK_AHEAD = 3
_LATELY = timedelta(days=1)


class OverviewPage(ByCluster):
    template = "overview.html"
    sources = JobsPage.sources

    def topics(self) -> set[str]:
        return {hints.JOBS, hints.QUEUES, hints.LINES, hints.SCHEDULES}

    def fill(self, snapshot: Snapshot) -> None:
        jobs, now = Job.objects.visible_to(self.access), timezone.now()
        pools, tallied = self._busiest_queues(), dict(counts.tallied(jobs) or {})
        failed = JobFilter.narrow(jobs, {"state": [State.FAILED], "finished_since": now - _LATELY})
        heads = (self._next_in(pool) for pool in pools[:SHOWN] if pool.queue.waiting)
        unsure = self.notices.loading or self.notices.forbidden or self.notices.all_stale
        snapshot.parts = {
            "start": element(
                "parts/overview_start.html", access=self.access, shown=not (unsure or any(tallied.values()))
            ),
            "figures": element(
                "parts/overview_figures.html",
                chosen=self.query.get("cluster"),
                counts=tallied,
                gpus=jobs.filter(state=State.RUNNING).aggregate(gpus=Sum("gpus"))["gpus"] or 0,
                failed=failed.count(),
            ),
            "full": element(
                "parts/overview_queues.html",
                queues=[
                    (pool, [bar(pool, each) for each in pool.balances if is_gpu(each.resource)])
                    for pool in pools
                ],
            ),
            "stuck": element(
                "parts/overview_jobs.html",
                access=self.access,
                id="stuck",
                title="Needs attention",
                jobs=self._stuck(jobs),
                none="Nothing is stuck.",
            ),
            "failed": element(
                "parts/overview_jobs.html",
                access=self.access,
                id="failed",
                title="Just failed",
                jobs=[(job, None) for job in failed.order_by("-finished_at")[:SHOWN]],
                none="Nothing has failed in the last 24 hours.",
            ),
            "next": element(
                "parts/overview_next.html",
                access=self.access,
                heads=[each for each in heads if each and each.job],
                due=self._due(now),
            ),
        }

    def _busiest_queues(self) -> list[Pool]:
        pools = (
            pool
            for pool in pools_of(self.access).all
            if not (pool.queue.namespace or pool.is_cohort) and pool.is_visible_to(self.access)
        )
        return sorted(pools, key=lambda pool: -pool.queue.waiting)[:SHOWN_QUEUES]

    def _stuck(self, jobs: QuerySet[Job]) -> list[tuple[Job, Standing]]:
        waiting = jobs.filter(state__in=(State.QUEUED, State.PENDING))
        stuck = [
            *waiting.filter(reason__in=(*HOPELESS, "Unschedulable"))[: SHOWN + 1],
            *jobs.filter(state=State.RUNNING, reason__in=Job.DEGRADED)[:SHOWN],
            *jobs.filter(held_gpus__gt=0)[:SHOWN],
        ]
        # Its scheduler may not have looked at a job that stands behind others.
        unjudged = list(jobs.filter(state=State.QUEUED, reason="").order_by("-gpus")[:SHOWN])
        standing = standings([*stuck, *unjudged], self.access)
        stuck += [job for job in unjudged if standing[job.uid].is_hopeless]
        return [(job, standing[job.uid]) for job in stuck[: 2 * SHOWN]]

    def _due(self, now: datetime) -> list[tuple[datetime, Schedule]]:
        schedules = Schedule.objects.visible_to(self.access).filter(suspended=False).defer("manifest")
        due = sorted(((at, each) for each in schedules for at in each.upcoming(1, now)), key=itemgetter(0))
        # Judged last, because it reads a Cron's manifest.
        return list(islice(((at, each) for at, each in due if not Recent(each).problem), SHOWN))

    def _next_in(self, pool: Pool) -> occupants.Occupant | None:
        """A job that can never start is not up next, even if it is first in line."""
        first = occupants.waiting(line_of(pool), self.access, 0, _LOOK_AHEAD)
        return next((each for each in first if not (each.standing and each.standing.is_hopeless)), None)
