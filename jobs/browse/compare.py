"""Two runs: how their facts differ, and which run someone is likely to want beside another."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet

from jobs.browse import planner
from jobs.browse.filters import JobFilter
from jobs.browse.lives import lives
from jobs.history.life import WAITING, Life, Phase
from jobs.kinds.facts import State
from jobs.models import Access, Job

OFFERED = 8  # Of each sort.

Value = str | int | float | datetime | timedelta | None

# What a rerun, a schedule or a sweep adds to a name: -r2, -28391040, -v3, -x7k2p.
_SUFFIX = re.compile(r"(-[a-z]*\d[a-z\d]*)+\Z")


@dataclass(frozen=True)
class Fact:
    label: str
    values: tuple[Value, Value]

    @property
    def differs(self) -> bool:
        """Two runs hardly ever share an instant, so to mark those would say nothing."""
        left, right = self.values
        return left != right and not (isinstance(left, datetime) and isinstance(right, datetime))


def facts(left: Job, right: Job, access: Access) -> list[Fact]:
    """Leaves out what neither has."""
    lived = lives([left, right])
    old, new = (_facts(job, lived[job.id], access) for job in (left, right))
    return [Fact(label, (old[label], new[label])) for label in old if {old[label], new[label]} - {"", None}]


def _facts(job: Job, life: Life, access: Access) -> dict[str, Value]:
    roles = job.job_kind.roles(job.manifest.load())[:20]
    return {
        "State": job.state,
        "Reason": job.reason,
        "Cause": job.message,
        "Kind": job.job_kind.label,
        "Cluster": access.label(job.cluster_id),
        "Namespace": job.namespace,
        "Owner": job.owner,
        "Schedule": job.schedule_name,
        "Queue": job.queue and f"{job.namespace}/{job.queue}",
        "Priority": f"{job.priority_class} ({job.priority:,})" if job.priority_class else job.priority,
        "GPUs": job.gpus,
        "GPU type": job.gpu_type,
        "CPUs": job.cpus,
        "Replicas": ", ".join(f"{role.name}: {role.replicas}" for role in roles),
        "Image": ", ".join(dict.fromkeys(role.image for role in roles if role.image)),
        "Waited": timedelta(seconds=life.seconds(*WAITING)),
        "Ran": timedelta(seconds=life.seconds(Phase.RUNNING)),
        "GPU-hours": round(life.gpu_hours, 2),
        "Preemptions": life.preemptions,
        "Created": job.created_at,
        "Started": job.started_at,
        "Finished": None if job.state == State.LOST else job.finished_at,
    }


def candidates(job: Job, access: Access, search: str = "") -> dict[str, list[Job]]:
    """By why they are offered, newest first, and each once. Raises BadInput."""
    visible = Job.objects.visible_to(access)
    nearby = visible.filter(cluster=job.cluster_id, namespace=job.namespace)
    sorts: dict[str, QuerySet[Job]] = {}
    if search:
        sorts["Matching jobs"] = JobFilter.narrow(visible, {"search": search})
    else:
        if job.schedule_uid:
            runs = nearby.filter(schedule_uid=job.schedule_uid)
            earlier = runs.filter(state=State.SUCCEEDED, created_at__lt=job.created_at)
            sorts["The last success before it"] = Job.objects.filter(
                id__in=planner.first(_newest(earlier).values_list("id", flat=True), 1)
            )
            sorts["From the same schedule"] = runs
        sorts["With a similar name"] = nearby.filter(name__startswith=_SUFFIX.sub("", job.name))
        sorts[f"Recent in {job.namespace}"] = nearby
    seen, found = [job.id], {}
    for why, jobs in sorts.items():
        if some := planner.first(_newest(jobs.exclude(id__in=seen)), OFFERED * 4 if search else OFFERED):
            found[why] = some
            seen += [each.id for each in some]
    return found


def _newest(jobs: QuerySet[Job]) -> QuerySet[Job]:
    return jobs.order_by("-created_at", "-id")
