"""Kubernetes' own Job."""

from collections.abc import Sequence
from dataclasses import replace

from jobs.formats.objects import Json, condition, integer, mapping, put, timestamp
from jobs.kinds.base import LABEL_LENGTH, JobKind, Retries, Role
from jobs.kinds.facts import EPOCH, State, Verdict, sentence
from jobs.kinds.pods import PodFacts

_GENERATED_LABELS = [
    prefix + name for prefix in ("", "batch.kubernetes.io/") for name in ("controller-uid", "job-name")
]


class BatchJob(JobKind):
    suspend_field = ("spec", "suspend")
    names_hosts = False

    def roles(self, job: Json) -> list[Role]:
        return [
            Role(
                "pod",
                pods_at_once(mapping(job, "spec")),
                ("spec", "template"),
                mapping(job, "spec", "template"),
            )
        ]

    def outcome(self, job: Json) -> Verdict | None:
        verdict = ending(job, failure="Failed", success="Complete")
        return verdict and replace(verdict, since=timestamp(job, "status", "completionTime") or verdict.since)

    def foregone_outcome(self, job: Json) -> Verdict | None:
        return ending(job, failure="FailureTarget", success="SuccessCriteriaMet")

    def activity(self, job: Json, pods: Sequence[PodFacts]) -> Verdict | None:
        if foregone := self.foregone_outcome(job):
            # A deadline can pass before any pod has had a node.
            never_ran = foregone.reason == "DeadlineExceeded" and not any(pod.started_at for pod in pods)
            return None if never_ran else Verdict(State.RUNNING, "Finishing", "Its pods are stopping.")
        if condition(job, "Suspended"):
            return None  # Resumed, but the controller has not seen that yet.
        # The start time is reset on resume, so this leaves out the pods of earlier attempts.
        began = self.started_at(job) or EPOCH
        current = [
            pod for pod in pods if pod.deleted_at is None and (pod.unfinished or pod.created_at >= began)
        ]
        phases = {pod.phase for pod in current if not pod.stopping}
        if any(pod.reason == "CrashLoopBackOff" for pod in current):
            return Verdict(State.RUNNING, "Restarting")
        if "Running" in phases or integer(job, "status", "ready"):
            starts = [pod.started_at for pod in current if pod.started_at]
            return Verdict(State.RUNNING, since=min(starts, default=None))
        # The controller takes a second to count a pod that has ended, and backs off before replacing one.
        if "Pending" not in phases and "Failed" in phases:
            return Verdict(State.RUNNING, "Restarting")
        if "Pending" not in phases and "Succeeded" in phases:
            return Verdict(State.RUNNING)
        return None

    def strip_generated(self, job: Json) -> None:
        spec = mapping(job, "spec")
        if spec.get("manualSelector") is True:
            return
        spec.pop("manualSelector", None)
        if set(mapping(spec, "selector", "matchLabels")) & set(_GENERATED_LABELS):
            del spec["selector"]
            for labels in (
                mapping(job, "metadata", "labels"),
                mapping(spec, "template", "metadata", "labels"),
            ):
                for key in _GENERATED_LABELS:
                    labels.pop(key, None)

    def longest_name(self, job: Json) -> int:
        return LABEL_LENGTH

    def assemble(self, roles: Sequence[Role]) -> Json:
        (role,) = roles
        return (indexed(role.replicas) if role.replicas > 1 else {}) | {"template": role.template}

    def join_gang(self, job: Json, volcano: bool, size: int, queue: str, timeout: int | None) -> bool:
        if volcano:
            # Volcano makes a PodGroup for the pods of any Job, from these.
            put(job, ("metadata", "annotations", "scheduling.volcano.sh/group-min-member"), str(size))
            put(job, ("spec", "template", "spec", "schedulerName"), "volcano")
        if volcano and queue:
            put(
                job,
                ("spec", "template", "metadata", "annotations", "scheduling.volcano.sh/queue-name"),
                queue,
            )
        return volcano

    def deadline_field(self, job: Json) -> tuple[str, ...]:
        return ("spec", "activeDeadlineSeconds")

    def set_retries(self, job: Json, retries: Retries) -> None:
        (role,) = self.roles(job)
        role.pod_spec["restartPolicy"] = "Never"
        job["spec"]["backoffLimit"] = retries.backoff_limit([role])


def indexed(pods: int) -> Json:
    return {"completionMode": "Indexed", "completions": pods, "parallelism": pods}


def pods_at_once(spec: Json) -> int:
    parallelism = integer(spec, "parallelism", default=1)
    return max(0, min(parallelism, integer(spec, "completions", default=parallelism)))


def ending(job: Json, *, failure: str, success: str) -> Verdict | None:
    """The outcome named by a pair of conditions. Both can hold at once, and then the job has failed."""
    if failed := condition(job, failure):
        return Verdict(State.FAILED, failed.reason.rstrip("/"), sentence(failed.message), failed.since)
    if succeeded := condition(job, success):
        return Verdict(State.SUCCEEDED, since=succeeded.since)
    return None


JOB = BatchJob("batch", "Job", ("v1",))
