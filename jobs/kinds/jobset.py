"""JobSet: groups of batch Jobs that succeed, fail and restart as one."""

import re
from collections.abc import Sequence
from datetime import datetime

from jobs.formats.objects import (
    Json,
    Path,
    condition,
    dig,
    integer,
    mapping,
    mappings,
    numbered,
    text,
    timestamp,
    walk,
)
from jobs.kinds.base import LABEL_LENGTH, MAX_RETRIES, JobKind, Retries, Role
from jobs.kinds.batch import ending, indexed, pods_at_once
from jobs.kinds.facts import State, Verdict
from jobs.kinds.pods import PodFacts


class OfJobs(JobKind):
    """What a JobSet has in common with the TrainJob that wraps one."""

    suspend_field = ("spec", "suspend")
    success = "Completed"
    counters = "replicatedJobsStatus"

    def outcome(self, job: Json) -> Verdict | None:
        return ending(job, failure="Failed", success=self.success)

    def activity(self, job: Json, pods: Sequence[PodFacts]) -> Verdict | None:
        if condition(job, "Suspended"):
            return None  # Resumed, but the controller has not seen that yet.
        if condition(job, "RestartingJobSet"):
            return Verdict(State.RUNNING, "Restarting")
        present = [pod for pod in pods if pod.deleted_at is None and not pod.stopping]
        starts = [pod.started_at for pod in present if pod.phase == "Running" and pod.started_at]
        if starts or any(integer(each, "ready") for each in mappings(job, "status", self.counters)):
            return Verdict(State.RUNNING, since=min(starts, default=None))
        # The verdict comes a moment after the last pod has ended.
        return Verdict(State.RUNNING) if present and not any(pod.unfinished for pod in present) else None

    def started_at(self, job: Json) -> datetime | None:
        if resumed := condition(job, "Suspended"):
            return None
        return resumed.since or timestamp(job, "metadata", "creationTimestamp")


class JobSet(OfJobs):
    name_label = "jobset.sigs.k8s.io/jobset-name"

    def roles(self, job: Json) -> list[Role]:
        return replicated_roles(job, ("spec",))

    def longest_name(self, job: Json) -> int:
        def suffix(each: Json) -> int:
            spec = mapping(each, "template", "spec")
            of_pod = f"-{integer(spec, 'completions') - 1}-xxxxx" if integer(spec, "completions") else ""
            return len(f"-{text(each, 'name')}-{integer(each, 'replicas', default=1) - 1}{of_pod}")

        return LABEL_LENGTH - max(map(suffix, mappings(job, "spec", "replicatedJobs")), default=0)

    def renew(self, job: Json, name: str) -> None:
        old = text(job, "metadata", "name")
        domain = mapping(job, "spec", "network").pop("subdomain", None) or old
        host = re.compile(rf"(?<![\w-]){re.escape(old)}(-[\w${{}}()-]+)\.{re.escape(str(domain))}(?![\w-])")
        for path, value in list(walk(mapping(job, "spec"), ("spec",))):
            if isinstance(value, str):
                dig(job, *path[:-1])[path[-1]] = host.sub(rf"{name}\1.{name}", value)

    def first_host(self, job_name: str, role: str) -> str:
        return f"{job_name}-{role}-0-0.{job_name}"

    def assemble(self, roles: Sequence[Role]) -> Json:
        return {
            # The others serve the workers, and are stopped when those have finished.
            "successPolicy": {"operator": "All", "targetReplicatedJobs": ["worker"]},
            "replicatedJobs": [
                {
                    "name": role.name,
                    "template": {"spec": indexed(role.replicas) | {"template": role.template}},
                }
                for role in roles
            ],
        }

    def set_retries(self, job: Json, retries: Retries) -> None:
        for each in mappings(job, "spec", "replicatedJobs"):
            mapping(each, "template", "spec")["backoffLimit"] = MAX_RETRIES if retries is Retries.POD else 0
        for role in self.roles(job):
            role.pod_spec["restartPolicy"] = "Never"
        if retries is Retries.NONE:
            job["spec"].pop("failurePolicy", None)
        elif retries is Retries.JOB and not self.restarts_as_one(job):
            job["spec"]["failurePolicy"] = mapping(job, "spec", "failurePolicy") | {
                "maxRestarts": MAX_RETRIES
            }

    def restarts_as_one(self, job: Json) -> bool:
        return integer(job, "spec", "failurePolicy", "maxRestarts") > 0


def replicated_roles(job: Json, spec: Path) -> list[Role]:
    """The roles of the JobSet spec at that path."""
    listed = dig(job, *spec, "replicatedJobs")
    return [
        Role(
            text(each, "name"),
            max(0, integer(each, "replicas", default=1)) * pods_at_once(mapping(each, "template", "spec")),
            (*spec, "replicatedJobs", index, "template", "spec", "template"),
            mapping(each, "template", "spec", "template"),
        )
        for index, each in numbered(listed)
    ]


JOB_SET = JobSet("jobset.x-k8s.io", "JobSet", ("v1alpha2",))
