"""Volcano's Job."""

from collections.abc import Sequence
from datetime import datetime

from jobs.formats.objects import (
    Json,
    Path,
    dig,
    integer,
    mapping,
    mappings,
    numbered,
    reference_to,
    text,
    timestamp,
)
from jobs.kinds.base import MAX_RETRIES, Command, JobKind, Retries, Role
from jobs.kinds.facts import ApiKind, State, Verdict, sentence
from jobs.kinds.pods import PodFacts

COMMAND = ApiKind("bus.volcano.sh", "Command", ("v1alpha1",))
_POD_LOSSES = ["PodFailed", "PodEvicted"]


class VolcanoJob(JobKind):
    names_hosts = False
    takes_new_priority = True

    @property
    def label(self) -> str:
        return "Volcano Job"

    def roles(self, job: Json) -> list[Role]:
        tasks = dig(job, "spec", "tasks")
        return [
            Role(
                text(task, "name") or f"default{index}",
                max(0, integer(task, "replicas")),
                ("spec", "tasks", index, "template"),
                mapping(task, "template"),
            )
            for index, task in numbered(tasks)
        ]

    def outcome(self, job: Json) -> Verdict | None:
        phase, since = _phase(job), timestamp(job, "status", "state", "lastTransitionTime")
        if phase in ("Failed", "Terminated"):
            reason = text(job, "status", "state", "reason") or phase
            return Verdict(State.FAILED, reason, sentence(text(job, "status", "state", "message")), since)
        return Verdict(State.SUCCEEDED, since=since) if phase == "Completed" else None

    def activity(self, job: Json, pods: Sequence[PodFacts]) -> Verdict | None:
        if _phase(job) in ("Completing", "Terminating"):
            return Verdict(State.RUNNING, "Finishing", "Its pods are stopping.")
        if _phase(job) == "Restarting":
            return Verdict(State.RUNNING, "Restarting")
        since = timestamp(job, "status", "state", "lastTransitionTime")
        return Verdict(State.RUNNING, since=since) if _phase(job) == "Running" else None

    def is_suspended(self, job: Json) -> bool:
        return _phase(job) in ("Aborting", "Aborted")

    def why_not_suspend(self, job: Json) -> str:
        allowed = integer(job, "spec", "maxRetry") or 3
        if integer(job, "status", "retryCount") + 1 >= allowed:
            return (
                f"Volcano counts a resume as a retry, and would fail this job at its maxRetry of {allowed}."
            )
        return ""

    def command_to_switch(self, job: Json, paused: bool) -> Command:
        return command(job, "AbortJob" if paused else "ResumeJob")

    def started_at(self, job: Json) -> datetime | None:
        spells = [each for each in mappings(job, "status", "conditions") if each.get("status") == "Running"]
        return timestamp(spells, -1, "lastTransitionTime")

    def priority_fields(self, job: Json) -> list[Path]:
        return [("spec", "priorityClassName"), *super().priority_fields(job)]

    def priority_patch(self, job: Json, name: str) -> Json:
        return {"spec": {"priorityClassName": name}}

    def join_gang(self, job: Json, volcano: bool, size: int, queue: str, timeout: int | None) -> bool:
        job["spec"] |= {"queue": queue} if queue else {}  # All its pods are a gang by default.
        return volcano

    def renew(self, job: Json, name: str) -> None:
        for volume in mappings(job, "spec", "volumes"):
            if "volumeClaim" in volume:
                volume.pop("volumeClaimName", None)

    def assemble(self, roles: Sequence[Role]) -> Json:
        tasks = [{"name": role.name, "replicas": role.replicas, "template": role.template} for role in roles]
        return {"schedulerName": "volcano", "tasks": tasks}

    def set_retries(self, job: Json, retries: Retries) -> None:
        for role in self.roles(job):
            role.pod_spec["restartPolicy"] = "Never"
        # Volcano refuses two policies for one event, and a task's would come before the job's.
        for holder in (job["spec"], *mappings(job, "spec", "tasks")):
            if policies := mappings(holder, "policies"):
                holder["policies"] = list(filter(None, map(_without_losses, policies)))
        action = {Retries.NONE: "TerminateJob", Retries.POD: "RestartPod", Retries.JOB: "RestartJob"}[retries]
        job["spec"]["policies"] = [
            *mappings(job, "spec", "policies"),
            {"events": [*_POD_LOSSES], "action": action},
        ]
        if retries is not Retries.NONE:
            job["spec"].setdefault("maxRetry", MAX_RETRIES + 1)  # It fails on reaching this number.

    def restarts_as_one(self, job: Json) -> bool:
        policies = mappings(job, "spec", "policies")
        return any(_is_on_loss(each) and each.get("action") == "RestartJob" for each in policies)


def command(obj: Json, action: str) -> Command:
    """For a job or a queue. A Command needs a namespace, though a queue has none."""
    target, namespace = reference_to(obj), text(obj, "metadata", "namespace") or "default"
    metadata = {"generateName": f"{target['name']}-", "namespace": namespace, "ownerReferences": [target]}
    return Command(COMMAND, {"metadata": metadata, "action": action, "target": target})


def _phase(job: Json) -> str:
    return text(job, "status", "state", "phase")


def _without_losses(policy: Json) -> Json:
    if not _is_on_loss(policy):
        return policy
    others = [event for event in _events(policy) if event not in (*_POD_LOSSES, "*")]
    return (
        {key: value for key, value in policy.items() if key != "event"} | {"events": others} if others else {}
    )


def _events(policy: Json) -> list[object]:
    listed = policy["events"] if isinstance(policy.get("events"), list) else []
    return list(filter(None, [policy.get("event"), *listed]))


def _is_on_loss(policy: Json) -> bool:
    return any(event in (*_POD_LOSSES, "*") for event in _events(policy))


VOLCANO_JOB = VolcanoJob("batch.volcano.sh", "Job", ("v1alpha1",))
