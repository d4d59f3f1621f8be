"""Schedules: did last night's run work?"""

from dashboard.pages.by_cluster import ByCluster
from dashboard.pages.live_page import Snapshot, element
from jobs import hints
from jobs.actions import SCHEDULE_ACTIONS, Action
from jobs.browse import runs
from jobs.browse.filters import ScheduleFilter
from jobs.browse.paging import page_of
from jobs.models import Access, Schedule
from jobs.schedules.kinds import SCHEDULE_KINDS


class SchedulesPage(ByCluster):
    template = "schedules.html"
    sources = tuple(SCHEDULE_KINDS)

    def topics(self) -> set[str]:
        return {hints.SCHEDULES}

    def fill(self, snapshot: Snapshot) -> None:
        schedules = ScheduleFilter.narrow(Schedule.objects.visible_to(self.access), self.query)
        page = page_of(schedules.prefetch_related("cluster"), self.query, ScheduleFilter.ORDERINGS)
        for recent in runs.recent(page.rows):
            schedule = recent.schedule
            snapshot.rows[f"s{schedule.id}"] = element(
                "parts/schedule_row.html",
                access=self.access,
                schedule=schedule,
                recent=recent,
                next_runs=[] if recent.problem else schedule.upcoming(1),
                actions=[action for action in offered(self.access, schedule) if action.in_rows],
            )
        snapshot.parts["pager"] = self.pager(page, "schedules", ScheduleFilter)


def offered(access: Access, schedule: Schedule) -> list[type[Action[Schedule]]]:
    allowed = (action for action in SCHEDULE_ACTIONS.values() if not action.why_not_allowed(access, schedule))
    return [action for action in allowed if action.is_offered(schedule) and not schedule.deleted_at]
