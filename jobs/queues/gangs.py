"""Gang scheduling: all of a job's pods start together, or none does."""

import json
from typing import Literal

from pydantic import Field

from jobs.formats.objects import Json, mapping, put, text
from jobs.formats.problems import BadInput, Problem
from jobs.formats.typed import Seconds, Typed
from jobs.kinds.base import JobKind, Role
from jobs.kinds.facts import ApiKind
from jobs.kinds.resources import pod_requests
from jobs.queues import task_groups, yunikorn
from jobs.queues.facts import System

COSCHEDULING = "coscheduling"
COSCHEDULING_GROUP = ApiKind("scheduling.x-k8s.io", "PodGroup", ("v1alpha1",))

_PLACEMENT = ("nodeSelector", "tolerations", "affinity", "topologySpreadConstraints")


class Gang(Typed):
    timeout: Seconds | None = Field(
        default=None, description="How long it may gather. Not for Volcano or Kueue."
    )
    style: Literal["Hard", "Soft"] | None = Field(
        default=None,
        description="For YuniKorn, at the timeout: Hard fails the job, Soft starts pods one by one.",
    )


def write(kind: JobKind, job: Json, scheduler: str, queue: str, gang: Gang | None, run_id: str) -> None:
    """Hands a job to a scheduler, last, since YuniKorn needs each pod's final shape. Raises BadInput."""
    if gang and gang.style and scheduler != System.YUNIKORN:
        raise BadInput(Problem(f"Only YuniKorn has this, and the job goes to {scheduler}.", "gang.style"))
    if gang and gang.timeout and scheduler in (System.KUEUE, System.VOLCANO):
        raise BadInput(
            Problem(f"{scheduler} has no such timeout. Set a longest wait instead.", "gang.timeout")
        )
    if scheduler == System.KUEUE:
        return  # Its admission is already all or nothing.
    roles = kind.roles(job)
    size = sum(role.replicas for role in roles) if gang else 1
    if scheduler == System.YUNIKORN and all(role.path[0] == "spec" for role in roles):
        _for_yunikorn(roles, queue, gang, run_id)
    elif scheduler == System.YUNIKORN or not kind.join_gang(
        job, scheduler == System.VOLCANO, size, queue, gang.timeout if gang else None
    ):
        raise BadInput(
            Problem(f"Runyard cannot hand a {kind.label} to {scheduler}.", "gang" if gang else "queue")
        )


def doubts(kind: JobKind, scheduler: str) -> list[str]:
    if scheduler in (System.VOLCANO, COSCHEDULING) and kind.operator_makes_gangs:
        return [
            f"This holds only if the operator of {kind.label} was started "
            f"with {scheduler} as its gang scheduler."
        ]
    return []


def is_application(kind: JobKind, job: Json) -> bool:
    return any(yunikorn.application_of(role.template) for role in kind.roles(job))


def renew_application(kind: JobKind, job: Json, run_id: str) -> None:
    """YuniKorn would take runs with one id for a single application."""
    for role in kind.roles(job):
        for part in ("labels", "annotations"):
            held = mapping(role.template, "metadata", part)
            held.update(dict.fromkeys(held.keys() & {yunikorn.APP_ID, "applicationId"}, run_id))


def run_id(job: Json, token: str) -> str:
    """Fit to be a label's value."""
    return f"{text(job, 'metadata', 'name')[:50]}-{token}"[-63:].lstrip("-.")


def _for_yunikorn(roles: list[Role], queue: str, gang: Gang | None, run_id: str) -> None:
    groups = [
        {
            "name": role.name.lower(),
            "minMember": role.replicas,
            "minResource": {
                name: f"{value.normalize():f}" for name, value in pod_requests(role.pod_spec).items()
            },
            **{field: role.pod_spec[field] for field in _PLACEMENT if field in role.pod_spec},
        }
        for role in roles
    ]
    if gang and (empty := [group["name"] for group in groups if not group["minResource"]]):
        raise BadInput(
            Problem(f"YuniKorn must reserve something for each pod, so give {empty[0]} some CPU.", "gang")
        )
    for role in roles:
        role.pod_spec["schedulerName"] = "yunikorn"
        labels = {yunikorn.APP_ID: run_id} | ({f"{yunikorn.GROUP}/queue": queue} if queue else {})
        put(role.template, ("metadata", "labels"), mapping(role.template, "metadata", "labels") | labels)
        if gang:
            timeout = f"placeholderTimeoutInSeconds={gang.timeout} " if gang.timeout else ""
            annotations = {
                task_groups.GROUP_NAME: role.name.lower(),
                task_groups.GROUPS: json.dumps(groups),
                f"{yunikorn.GROUP}/schedulingPolicyParameters": (
                    f"{timeout}gangSchedulingStyle={gang.style or 'Hard'}"
                ),
            }
            put(
                role.template,
                ("metadata", "annotations"),
                mapping(role.template, "metadata", "annotations") | annotations,
            )
