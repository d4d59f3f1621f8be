"""Jobs that cannot start. That is a change of reason and not of state, so no transition shows it."""

from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef

from jobs.kinds.facts import State
from jobs.models import Job
from jobs.notifications import events, outbox
from jobs.notifications.imports import Imports
from jobs.notifications.models import Obstacle
from jobs.notifications.tail import BATCH_SIZE, SETTLING
from jobs.queues.facts import HOPELESS

REASONS = sorted({*HOPELESS, "CreateContainerConfigError"})  # The last is a missing Secret or ConfigMap.
_WAITING = (State.QUEUED, State.PENDING)


class Obstacles:
    def __init__(self) -> None:
        self._appeared: dict[tuple[int, str], datetime] = {}

    def is_waiting(self) -> bool:
        return bool(self._appeared)

    def follow(self, now: datetime) -> None:
        known = Obstacle.objects.filter(job_id=OuterRef("id"), reason=OuterRef("reason"))
        stuck = Job.objects.filter(~Exists(known), state__in=_WAITING, reason__in=REASONS)
        self._appeared = {key: self._appeared.get(key, now) for key in stuck.values_list("id", "reason")}
        ready = [id_ for (id_, _), appeared in self._appeared.items() if appeared <= now - SETTLING]
        for start in range(0, len(ready), BATCH_SIZE):
            jobs = stuck.filter(id__in=ready[start : start + BATCH_SIZE]).select_related("cluster")
            self._report([job for job in jobs if (job.id, job.reason) in self._appeared], now)
        waits = Job.objects.filter(id=OuterRef("job_id"), state__in=_WAITING)
        if (overcome := Obstacle.objects.filter(~Exists(waits))).exists():
            overcome.delete()

    @transaction.atomic
    def _report(self, jobs: list[Job], now: datetime) -> None:
        imports = Imports()
        noted = Obstacle.objects.bulk_create(Obstacle(job_id=job.id, reason=job.reason) for job in jobs)
        outbox.post(
            events.of_obstacle(job, obstacle.id, now)
            for job, obstacle in zip(jobs, noted, strict=True)
            if imports.is_news(job, job.created_at)
            or not imports.under_way(job.cluster_id, self._appeared[job.id, job.reason])
        )
