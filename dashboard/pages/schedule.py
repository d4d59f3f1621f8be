"""One schedule: every slot that it has had, and what came of it."""

from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from dashboard.pages.job import why_hands_off
from dashboard.pages.live_page import LivePage, Snapshot, element
from dashboard.pages.schedule_rows import offered
from dashboard.pages.schedules import SchedulesPage
from jobs import hints
from jobs.browse import runs
from jobs.browse.filters import JobFilter
from jobs.browse.notices import notices
from jobs.browse.paging import Page, page_of
from jobs.formats import manifests
from jobs.kinds.facts import EPOCH, State
from jobs.models import Access, AuditEntry, Gap, Job, Schedule

NEXT_RUNS = 5
SHOWN_ACTIONS = 10


class SchedulePage(LivePage):
    template = "schedule.html"
    sources = SchedulesPage.sources

    def topics(self) -> set[str]:
        return {hints.SCHEDULES, hints.job(self.kwargs["uid"])}

    def fill(self, snapshot: Snapshot) -> None:
        schedule = _visible(self.access, self.kwargs["uid"])
        self.notices = notices(self.access.within(schedule.cluster_id), self.sources)
        snapshot.context = {"schedule": schedule}
        (recent,), counts = runs.recent([schedule]), runs.tally(schedule)
        rate, page = runs.success_rate(counts), page_of(schedule.runs(), self.query, JobFilter.ORDERINGS[:1])
        audit = AuditEntry.objects.filter(uid=schedule.uid, cluster=schedule.cluster_id).order_by("-id")
        slots = _slots(schedule, page)
        snapshot.parts = {
            "head": element(
                "parts/schedule_head.html",
                access=self.access,
                schedule=schedule,
                recent=recent,
                actions=offered(self.access, schedule),
                why_not=not schedule.deleted_at
                and why_hands_off(self.access.within(schedule.cluster_id), schedule),
            ),
            "slots": element(
                "parts/schedule_slots.html",
                slots=slots,
                gaps=[each for each in slots if isinstance(each, Gap)],
                counts=dict(counts),
                runs=sum(counts[state] for state in State),
                rate=None if rate is None else round(100 * rate),
                usual=recent.usual_length,
            ),
            "facts": element(
                "parts/schedule_facts.html",
                schedule=schedule,
                timing=schedule.schedule_kind.timing(schedule.manifest),
                next_runs=[] if recent.problem else schedule.upcoming(NEXT_RUNS),
                audit=audit[:SHOWN_ACTIONS],
            ),
            "pager": self.pager(page, "", JobFilter),
        }


@never_cache
def manifest(request: HttpRequest, uid: str) -> HttpResponse:
    access = Access.of(request.user)
    schedule = _visible(access, uid)
    context = {
        "source": manifests.dump(schedule.manifest_for(access)),
        "masked": not access.within(schedule.cluster_id).can_see_env(schedule.namespace),
    }
    return render(request, "parts/job_manifest.html", context)


def _slots(schedule: Schedule, page: Page) -> list[Job | Gap]:
    """The page's runs, with the gaps that follow each up to the run before it on the previous page."""
    since = page.rows[-1].created_at if page.next else EPOCH
    before = None
    if page.previous:
        newer = schedule.runs().filter(created_at__gt=page.rows[0].created_at)
        before = newer.order_by("created_at").values_list("created_at", flat=True).first()

    def moment(each: Job | Gap) -> datetime:
        return each.first if isinstance(each, Gap) else each.slot_at or each.created_at

    return sorted([*page.rows, *runs.gaps(schedule, since, before)], key=moment, reverse=True)


def _visible(access: Access, uid: str) -> Schedule:
    return get_object_or_404(Schedule.objects.with_deleted(access).select_related("cluster"), uid=uid)
