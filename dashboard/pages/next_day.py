"""The next 24 hours: when do scheduled runs ask for GPUs together?"""

from collections.abc import Iterable
from datetime import timedelta
from itertools import groupby

from django.utils import timezone

from dashboard.pages.by_cluster import ByCluster
from dashboard.pages.live_page import Snapshot, element
from dashboard.pages.schedules import SchedulesPage
from jobs.browse import demand
from jobs.browse.demand import MINUTES, Span
from jobs.models import Schedule

SHOWN_LANES = 30
SHOWN_COLLISIONS = 5
_HEIGHT = 100


class NextDayPage(ByCluster):
    template = "next_day.html"
    sources = SchedulesPage.sources

    def topics(self) -> set[str]:
        return set()  # A forecast, so the regular sweep is often enough.

    def fill(self, snapshot: Snapshot) -> None:
        now = timezone.now()
        schedules = Schedule.objects.visible_to(self.access).filter(suspended=False, gpus__gt=0)
        day = demand.next_day(list(schedules.prefetch_related("cluster")), now)
        peak = max(day.gpus)
        minute = (now - day.start) // timedelta(minutes=1)
        # The first of each size, since frequent schedules collide in the same way all day.
        first_of = {gpus: span for span, gpus in reversed(list(day.collisions())) if span[1] > minute}
        worst = [(first_of[gpus], gpus) for gpus in sorted(first_of, reverse=True)[:SHOWN_COLLISIONS]]
        snapshot.parts["day"] = element(
            "parts/next_day.html",
            access=self.access,
            peak=peak,
            calm=_area([gpus * (not hit) for gpus, hit in zip(day.gpus, day.colliding, strict=True)], peak),
            busy=_area([gpus * hit for gpus, hit in zip(day.gpus, day.colliding, strict=True)], peak),
            now=minute,
            hours=[day.start + timedelta(minutes=minute) for minute in range(0, MINUTES, 180)],
            lanes=[(lane, _bars(lane.spans)) for lane in day.lanes[:SHOWN_LANES]],
            more=len(day.lanes[SHOWN_LANES:]),
            collisions=[
                (*(day.start + timedelta(minutes=minute) for minute in span), gpus, day.during(span))
                for span, gpus in worst
            ],
        )


def _area(values: list[int], peak: int) -> str:
    """An SVG path, a unit wide for each minute."""
    path, x = [], 0
    for value, run in groupby(values):
        width = len(list(run))
        if value:
            path.append(f"M{x} {_HEIGHT}v-{_HEIGHT * value / peak:.1f}h{width}V{_HEIGHT}z")
        x += width
    return "".join(path)


def _bars(spans: Iterable[Span]) -> str:
    return "".join(f"M{begin} 0h{end - begin}v1H{begin}z" for begin, end in spans)
