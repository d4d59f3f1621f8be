"""Schedules: did last night's run work?"""

from dashboard.pages.live_page import LivePage, Snapshot, element
from jobs import hints
from jobs.actions import SCHEDULE_ACTIONS
from jobs.browse.filters import ScheduleFilter
from jobs.browse.paging import page_of
from jobs.kinds.registry import SCHEDULE_KINDS
from jobs.models import Schedule

RECENT_RUNS = 8


class SchedulesPage(LivePage):
    template = "schedules.html"
    sources = tuple(SCHEDULE_KINDS)

    def topics(self) -> set[str]:
        return {hints.SCHEDULES}

    def fill(self, snapshot: Snapshot) -> None:
        schedules = ScheduleFilter.narrow(Schedule.objects.visible_to(self.access), self.query)
        page = page_of(schedules, self.query, ScheduleFilter.ORDERINGS)
        for schedule in page.rows:
            may_act = self.access.can_act(schedule.namespace, schedule.owner)
            runs = schedule.runs().order_by("-created_at", "-id").values("uid", "name", "state")[:RECENT_RUNS]
            snapshot.rows[f"s{schedule.id}"] = element(
                "parts/schedule_row.html",
                schedule=schedule,
                runs=list(runs)[::-1],
                actions=[
                    action for action in SCHEDULE_ACTIONS.values() if may_act and not action.why_not(schedule)
                ],
            )
        snapshot.parts["pager"] = self.pager(page, "schedules", ScheduleFilter)
