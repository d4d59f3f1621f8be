"""Suspending, resuming, running and deleting a schedule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from django import forms
from django.db.models import Q
from django.utils import timezone

from jobs.actions.base import Action, Actor, Result
from jobs.actions.create import Submission, first_name, submit
from jobs.actions.drafts import with_suffix
from jobs.actions.live import Live
from jobs.actions.reading import jobs_in
from jobs.formats.objects import INT32_MAX, Json, integer, nest, put
from jobs.models import Access, AuditEntry, Outcome, Schedule
from jobs.schedules.facts import read_schedule
from jobs.schedules.kinds import MANUAL_FIELD


class _Switch(Action[Schedule]):
    suspended: ClassVar[bool]

    @classmethod
    def why_not(cls, target: Schedule) -> str:
        return f"It is already {_word(cls.suspended)}." if target.suspended == cls.suspended else ""

    def perform(self, actor: Actor, target: Schedule, entry: AuditEntry) -> Result:
        kind = target.schedule_kind
        live = Live.of(target, kind)
        if read_schedule(live.object).suspended == self.suspended:
            return Result(Outcome.UNCHANGED, f"It was already {_word(self.suspended)}.")
        entry.before, entry.after = _word(not self.suspended), _word(self.suspended)
        live.patch(nest(kind.suspend_field, self.suspended))
        return Result(Outcome.DONE, "Suspended." if self.suspended else "Resumed.")

    def effect(self) -> Q:
        return Q(suspended=self.suspended)


class SuspendSchedule(_Switch):
    name = "suspend"
    label = "Suspend"
    consequence = "No new run will start until it is resumed. Runs that have started go on."
    suspended = True


class ResumeSchedule(_Switch):
    name = "resume"
    label = "Resume"
    consequence = "It will start runs again."
    suspended = False

    @classmethod
    def caution(cls, access: Access, target: Schedule) -> str:
        return "" if target.is_ours else starts_at_once(target)


class RunNow(Action[Schedule]):
    name = "run"
    label = "Run now"
    preposition = ":"
    creates = True
    consequence = (
        "One run will be submitted in your name, whatever else is running. The schedule stays as it is."
    )

    def perform(self, actor: Actor, target: Schedule, entry: AuditEntry) -> Result:
        kind = target.schedule_kind
        schedule = Live.of(target, kind).object
        jobs_in(kind.job_of(schedule))  # Only to refuse a kind that is not ours.
        entry.after = first_name(actor, with_suffix(f"{target.name}-now"))

        def link(run: Json) -> None:
            kind.link(run, schedule)
            put(run, MANUAL_FIELD, "manual")

        result = submit(actor, Submission(kind.run_of(schedule, entry.after), finish=link))
        return replace(result, message=f"Started {entry.after}.") if result.created else result


class DeleteForm(forms.Form):
    cancel_runs = forms.TypedChoiceField(
        label="Its runs",
        choices={
            "": "Leave them in the cluster, and let those that are going finish",
            "yes": "Delete them too",
        },
        coerce=bool,
        initial="",
        required=False,
        widget=forms.RadioSelect,
    )


class DeleteSchedule(Action[Schedule]):
    name = "delete"
    label = "Delete"
    consequence = "It will be deleted from the cluster. This cannot be undone. Runyard keeps its history."
    destructive = True
    in_rows = False
    unconfirmed = "The cluster is deleting it, but it is not gone yet."

    @classmethod
    def form(cls, access: Access, targets: Sequence[Schedule], data: Mapping[str, Any] | None) -> forms.Form:
        return DeleteForm(data)

    def perform(self, actor: Actor, target: Schedule, entry: AuditEntry) -> Result:
        with_runs = bool(self.options.get("cancel_runs"))
        Live.of(target, target.schedule_kind).delete(orphan=not with_runs)
        return Result(
            Outcome.DONE, "Deleted, with its runs." if with_runs else "Deleted. Its runs are left alone."
        )

    def effect(self) -> Q:
        return Q(deleted_at__isnull=False)


def starts_at_once(schedule: Schedule) -> str:
    """Every controller but ours makes up for the latest slot since its last run, however that was missed."""
    now = timezone.now()
    slot = schedule.times and schedule.times.latest(schedule.last_scheduled_at or schedule.created_at, now)
    allowed = integer(schedule.manifest, "spec", "startingDeadlineSeconds", default=INT32_MAX)
    if not slot or (now - slot).total_seconds() > allowed or (schedule.deadline or now) < now:
        return ""
    return f"Its controller will start a run at once, for the slot of {slot:%b %d %H:%M} UTC."


def _word(suspended: bool) -> str:
    return "suspended" if suspended else "active"
