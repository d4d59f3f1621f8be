"""Kubernetes' CronJob and KubeDL's Cron."""

import copy
import hashlib
import json
from abc import ABC, abstractmethod
from typing import ClassVar

from jobs.formats.cron import split_zone
from jobs.formats.objects import Json, Owner, controller_of, dig, mapping, put, reference_to, text
from jobs.formats.problems import BadInput, Problem
from jobs.kinds import batch, copies
from jobs.kinds.base import OWNER_ANNOTATION, RECORD_PREFIX, owner_of
from jobs.kinds.facts import ApiKind, kind_key
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.queues import gangs

SLOT_ANNOTATIONS = (f"{RECORD_PREFIX}slot", "batch.kubernetes.io/cronjob-scheduled-timestamp")
MANUAL_FIELD = ("metadata", "annotations", "cronjob.kubernetes.io/instantiate")
RUN_SUFFIX = "-0000000000"  # As long as any that a run gets.


class ScheduleKind(ApiKind, ABC):
    suspend_field = ("spec", "suspend")
    template_field: ClassVar[tuple[str, ...]]
    # Where each setting is kept, besides the schedule and its zone. The first is the one that is read.
    settings: ClassVar[dict[str, tuple[str, ...]]]

    @abstractmethod
    def job_type(self, schedule: Json) -> dict[str, str]:
        """The `apiVersion` and `kind` of its runs."""

    @abstractmethod
    def set_when(self, schedule: Json, expression: str, zone: str) -> None: ...

    def when(self, schedule: Json) -> tuple[str, str]:
        """The expression and its zone, which is empty where it is the controller's own."""
        expression, zone = split_zone(text(schedule, "spec", "schedule").strip())
        if split_zone(expression)[1]:
            return text(schedule, "spec", "schedule").strip(), ""  # With two zones, which the parser refuses.
        return expression, zone or text(schedule, "spec", "timeZone")

    def timing(self, schedule: Json) -> Json:
        settings = {name: dig(schedule, "spec", fields[0]) for name, fields in self.settings.items()}
        return dict(zip(("schedule", "time_zone"), self.when(schedule), strict=True)) | settings

    def retime(self, schedule: Json, changes: Json) -> None:
        """Touches only what differs, so that what a form cannot show survives an edit."""
        before = self.timing(schedule)
        changed = {name: value for name, value in changes.items() if value != before.get(name)}
        after = before | changed
        if changed.keys() & {"schedule", "time_zone"}:
            self.set_when(schedule, after["schedule"], after["time_zone"])
        for name in changed.keys() - {"schedule", "time_zone"}:
            if name not in self.settings:
                raise BadInput(
                    Problem(f"A {self.kind}, which is what runs a plain job, has no such setting.", name)
                )
            for field in self.settings[name]:
                put(schedule, ("spec", field), changed[name])
                if changed[name] is None:
                    del schedule["spec"][field]

    def fingerprint(self, schedule: Json, *, of_template: bool = False) -> str:
        """Changes with any edit but a suspension."""
        spec = {
            key: value for key, value in mapping(schedule, "spec").items() if key != self.suspend_field[-1]
        }
        part = mapping(schedule, *self.template_field) if of_template else spec
        return hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()

    def job_of(self, schedule: Json) -> Json:
        """Its template, as a job that is named after it."""
        template = copy.deepcopy(mapping(schedule, *self.template_field))
        named = {key: text(schedule, "metadata", key) for key in ("name", "namespace")}
        metadata = named | _kept_metadata(template)
        return {**self.job_type(schedule), "metadata": metadata, "spec": mapping(template, "spec")}

    def set_job(self, schedule: Json, job: Json) -> None:
        put(schedule, self.template_field, {"metadata": _kept_metadata(job), "spec": job["spec"]})

    def run_of(self, schedule: Json, name: str) -> Json:
        """Raises KeyError if its kind is not one of ours."""
        job = self.job_of(schedule)
        kind = JOB_KINDS[key_of(job)]
        job = copies.for_submission(kind, job)
        kind.renew(job, name)
        job["metadata"]["name"] = name
        gangs.renew_application(
            kind, job, gangs.run_id(job, text(schedule, "metadata", "uid")[:5] + name[-5:])
        )
        if owner := owner_of(job) or owner_of(schedule):
            put(job, ("metadata", "annotations", OWNER_ANNOTATION), owner)
        return job

    def link(self, run: Json, schedule: Json) -> None:
        run["metadata"]["ownerReferences"] = [reference_to(schedule)]


class CronJob(ScheduleKind):
    template_field = ("spec", "jobTemplate")
    settings = {
        "concurrency_policy": ("concurrencyPolicy",),
        "history_limit": ("successfulJobsHistoryLimit", "failedJobsHistoryLimit"),
        "suspended": ("suspend",),
    }

    def job_type(self, schedule: Json) -> dict[str, str]:
        return {"apiVersion": "batch/v1", "kind": "Job"}

    def set_when(self, schedule: Json, expression: str, zone: str) -> None:
        schedule["spec"].pop("timeZone", None)
        schedule["spec"] |= {"schedule": expression} | ({"timeZone": zone} if zone else {})

    def set_job(self, schedule: Json, job: Json) -> None:
        if key_of(job) != batch.JOB.key:
            raise BadInput(
                Problem(
                    f"A CronJob runs only plain jobs. Make a new schedule for this {job['kind']}.", "kind"
                )
            )
        super().set_job(schedule, job)


class Cron(ScheduleKind):
    template_field = ("spec", "template", "workload")
    settings = {
        "concurrency_policy": ("concurrencyPolicy",),
        "history_limit": ("historyLimit",),
        "deadline": ("deadline",),
        "suspended": ("suspend",),
    }

    def job_type(self, schedule: Json) -> dict[str, str]:
        # KubeDL reads the first and cron-operator the second.
        template = mapping(schedule, "spec", "template")
        return {key: text(template, key) or text(template, "workload", key) for key in ("apiVersion", "kind")}

    def set_when(self, schedule: Json, expression: str, zone: str) -> None:
        schedule["spec"]["schedule"] = f"CRON_TZ={zone} {expression}" if zone else expression

    def set_job(self, schedule: Json, job: Json) -> None:
        super().set_job(schedule, job)
        template, type_ = schedule["spec"]["template"], {key: job[key] for key in ("apiVersion", "kind")}
        schedule["spec"]["template"] = type_ | {"workload": type_ | template["workload"]}

    def link(self, run: Json, schedule: Json) -> None:
        super().link(run, schedule)
        put(run, ("metadata", "labels", "kubedl.io/cron-name"), schedule["metadata"]["name"])


CRON_JOB = CronJob("batch", "CronJob", ("v1",))
CRON = Cron("apps.kubedl.io", "Cron", ("v1alpha1",))
SCHEDULE_KINDS: dict[str, ScheduleKind] = {kind.key: kind for kind in (CRON_JOB, CRON)}


def blank_for(job: Json) -> Json:
    """A schedule of the kind that suits the job."""
    # Only our own controller gives each run an application of its own.
    kind = CRON_JOB if key_of(job) == batch.JOB.key and not gangs.is_application(batch.JOB, job) else CRON
    named = {key: job["metadata"][key] for key in ("name", "namespace")}
    return {
        "apiVersion": f"{kind.group}/{kind.versions[0]}",
        "kind": kind.kind,
        "metadata": named,
        "spec": {},
    }


def parent_schedule(job: Json) -> Owner | None:
    owner = controller_of(job)
    return owner if owner and kind_key(owner.group, owner.kind) in SCHEDULE_KINDS else None


def _kept_metadata(obj: Json) -> Json:
    return {part: held for part in ("labels", "annotations") if (held := mapping(obj, "metadata", part))}
