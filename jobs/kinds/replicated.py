"""What Kubeflow's and KubeDL's jobs have in common: a map of roles, and the same conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jobs.formats.objects import Json, condition, dig, integer, mapping, put, timestamp
from jobs.kinds.base import JobKind, Retries, Role
from jobs.kinds.batch import ending
from jobs.kinds.facts import EPOCH, State, Verdict
from jobs.kinds.pods import PodFacts


@dataclass(frozen=True)
class ReplicatedJob(JobKind):
    takes_new_priority = True
    operator_makes_gangs = True

    roles_field: str

    def roles(self, job: Json) -> list[Role]:
        return [
            Role(
                name,
                max(0, integer(spec, "replicas", default=self.default_replicas(job, name))),
                ("spec", self.roles_field, name, "template"),
                mapping(spec, "template"),
            )
            for name, spec in mapping(job, "spec", self.roles_field).items()
        ]

    def default_replicas(self, job: Json, role: str) -> int:
        return 1

    def run_policy(self) -> tuple[str, ...]:
        return ("spec", "runPolicy")

    def assemble(self, roles: Sequence[Role]) -> Json:
        job: Json = {}
        put(job, (*self.run_policy(), "cleanPodPolicy"), "Running")
        specs = {role.name: {"replicas": role.replicas, "template": role.template} for role in roles}
        return mapping(job, "spec") | {self.roles_field: specs}

    def priority_patch(self, job: Json, name: str) -> Json:
        patch: Json = {}
        for path in self.priority_fields(job):
            # The server works a pod's bare number out from its class, and refuses one that differs.
            if dig(job, *path) is not None or path[-2:] == ("spec", "priorityClassName"):
                put(patch, tuple(map(str, path)), None if path[-1] == "priority" else name)
        return patch

    def join_gang(self, job: Json, volcano: bool, size: int, queue: str, timeout: int | None) -> bool:
        fields = {"minAvailable": size, "queue": queue, "scheduleTimeoutSeconds": timeout}
        put(
            job,
            (*self.run_policy(), "schedulingPolicy"),
            {name: value for name, value in fields.items() if value},
        )
        for role in self.roles(job) if volcano else ():
            role.pod_spec["schedulerName"] = "volcano"
        return True

    def set_retries(self, job: Json, retries: Retries) -> None:
        for role in self.roles(job):
            mapping(job, *role.path[:-1])["restartPolicy"] = (
                "Never" if retries is Retries.NONE else "OnFailure"
            )
            role.pod_spec.pop("restartPolicy", None)
        put(job, (*self.run_policy(), "backoffLimit"), retries.backoff_limit(self.roles(job)))

    def outcome(self, job: Json) -> Verdict | None:
        verdict = ending(job, failure="Failed", success="Succeeded")
        return verdict and replace(verdict, since=timestamp(job, "status", "completionTime") or verdict.since)

    def activity(self, job: Json, pods: Sequence[PodFacts]) -> Verdict | None:
        suspended = condition(job, "Suspended")
        if suspended:
            return None  # Resumed, but the operator has not seen that yet.
        if running := condition(job, "Running"):
            return Verdict(State.RUNNING, since=running.since)
        # Restarting stays true through a suspension, so it counts only if it came after the resume.
        restarting = condition(job, "Restarting")
        if restarting and (restarting.since or EPOCH) >= (suspended.since or EPOCH):
            return Verdict(State.RUNNING, "Restarting", since=restarting.since)
        return None
