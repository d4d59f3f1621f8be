"""Schedules: did last night's run work?"""

from django.urls import reverse

from dashboard.pages import schedule_rows
from dashboard.pages.by_cluster import ByCluster
from dashboard.pages.live_page import Snapshot
from jobs import hints
from jobs.browse import runs
from jobs.browse.filters import ScheduleFilter
from jobs.browse.paging import page_of
from jobs.models import Schedule
from jobs.schedules.kinds import SCHEDULE_KINDS


class SchedulesPage(ByCluster):
    template = "schedules.html"
    sources = tuple(SCHEDULE_KINDS)

    def topics(self) -> set[str]:
        return {hints.SCHEDULES}

    def fill(self, snapshot: Snapshot) -> None:
        schedules = ScheduleFilter.narrow(Schedule.objects.visible_to(self.access), self.query)
        page = page_of(schedules.prefetch_related("cluster"), self.query, ScheduleFilter.ORDERINGS)
        snapshot.rows = schedule_rows.rendered(runs.recent(page.rows), self.access)
        add_at = f"{reverse('new-job')}?scheduled=on"
        snapshot.parts["pager"] = self.pager(page, "schedules", ScheduleFilter, add_at)
