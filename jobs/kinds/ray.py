"""KubeRay's RayJob."""

from collections.abc import Sequence

from jobs.formats.objects import Json, Path, dig, integer, mapping, numbered, text, timestamp
from jobs.kinds.base import JobKind, Retries, Role
from jobs.kinds.facts import ApiKind, State, Verdict, sentence
from jobs.kinds.pods import PodFacts

_CLUSTER = ("spec", "rayClusterSpec")


class RayJob(JobKind):
    suspend_field = ("spec", "suspend")

    def roles(self, job: Json) -> list[Role]:
        if not (cluster := mapping(job, *_CLUSTER)):
            return []  # It runs on a RayCluster that it did not create.
        head = (*_CLUSTER, "headGroupSpec", "template")
        groups = cluster.get("workerGroupSpecs")
        return [
            Role("head", 1, head, mapping(job, *head)),
            *(
                Role(
                    text(group, "groupName"),
                    _size(group),
                    (*_CLUSTER, "workerGroupSpecs", index, "template"),
                    mapping(group, "template"),
                )
                for index, group in numbered(groups)
            ),
        ]

    def templates(self, job: Json) -> list[tuple[Path, Json]]:
        submitter, autoscaler = ("spec", "submitterPodTemplate"), (*_CLUSTER, "autoscalerOptions")
        others = {submitter: mapping(job, *submitter)}
        if container := mapping(job, *autoscaler):
            others[autoscaler] = {"spec": {"containers": [container]}}  # type: ignore[index]
        return super().templates(job) + [(path, each) for path, each in others.items() if each]

    def outcome(self, job: Json) -> Verdict | None:
        status = mapping(job, "status")
        phase, ended = text(status, "jobDeploymentStatus"), timestamp(status, "endTime")
        if phase == "Complete" and status.get("jobStatus") == "SUCCEEDED":
            return Verdict(State.SUCCEEDED, since=ended)
        if phase == "Complete" and status.get("jobStatus") == "STOPPED":
            return Verdict(State.FAILED, "Stopped", "It was stopped through Ray before it finished.", ended)
        if phase in ("Complete", "Failed", "ValidationFailed"):
            return Verdict(
                State.FAILED, text(status, "reason") or phase, sentence(text(status, "message")), ended
            )
        return None

    def activity(self, job: Json, pods: Sequence[PodFacts]) -> Verdict | None:
        phase = text(job, "status", "jobDeploymentStatus")
        if phase == "Running":
            return Verdict(State.RUNNING, since=timestamp(job, "status", "rayJobInfo", "startTime"))
        return Verdict(State.RUNNING, "Restarting") if phase == "Retrying" else None

    def why_not_suspend(self, job: Json) -> str:
        if mapping(job, "spec", "clusterSelector"):
            return "Suspending would fail it for good, because it runs on a shared RayCluster."
        if dig(job, "spec", "shutdownAfterJobFinishes") is not True:
            return "Suspending would fail it for good, because shutdownAfterJobFinishes is off."
        return ""

    def priority_fields(self, job: Json) -> list[Path]:
        return [("metadata", "labels", "ray.io/priority-class-name"), *super().priority_fields(job)]

    def longest_name(self, job: Json) -> int:
        return 47

    def renew(self, job: Json, name: str) -> None:
        mapping(job, "spec").pop("jobId", None)

    def deadline_field(self, job: Json) -> tuple[str, ...]:
        return ("spec", "activeDeadlineSeconds")

    def set_retries(self, job: Json, retries: Retries) -> None:
        if retries is Retries.NONE:
            job["spec"]["backoffLimit"] = 0


def _size(group: Json) -> int:
    if dig(group, "suspend") is True:
        return 0
    wanted = max(integer(group, "replicas"), integer(group, "minReplicas"), 0)
    most = max(0, integer(group, "maxReplicas", default=wanted))
    return min(wanted, most) * max(integer(group, "numOfHosts"), 1)


RAY_JOB = RayJob("ray.io", "RayJob", ("v1",))
RAY_CLUSTER = ApiKind("ray.io", "RayCluster", ("v1",))
