"""Changing a job's priority: in Kueue's line or else, where its kind allows, for its new pods."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q

from jobs.actions.base import Action, Actor, Refusal, Result, forbidden
from jobs.actions.live import LiveJob
from jobs.actions.offered import not_offered, priority_classes, too_high
from jobs.browse.outlook import Outlook, outlooks
from jobs.formats.objects import nest, text
from jobs.formats.problems import BadInput, Problem
from jobs.kinds.facts import ApiKind
from jobs.kinds.priorities import POD_PRIORITY_CLASS
from jobs.models import Access, AuditEntry, Job, Outcome, PriorityClass, QueueEntry
from jobs.queues import kueue
from jobs.queues.facts import System

_FIXED = "It is in no queue of Kueue's, and the priority of its pods is fixed. Rerun it with another."
_NEW_PODS_ONLY = "Only new pods get the priority, and nothing is restarted."


class PriorityForm(forms.Form):
    # The choices are only offered: `perform` refuses any other, so that the attempt is audited.
    priority_class = forms.CharField(widget=forms.RadioSelect, max_length=253)


def choices_for(access: Access, jobs: Sequence[Job]) -> list[Outlook]:
    """The classes that may be used, highest first. For one job, with what each would do."""
    highest: dict[int, float] = {}
    for job in jobs:
        limit = access.within(job.cluster_id).highest_priority(job.namespace)
        highest[job.cluster_id] = max(limit, highest.get(job.cluster_id, limit))
    sources = {_class_kind(job.is_in_kueue).key for job in jobs}
    classes = (
        PriorityClass.objects.visible_to(access).filter(source__in=sources, cluster__in=highest).for_jobs()
    )
    usable = [each for each in classes.order_by("-value") if each.value <= highest[each.cluster_id]]
    return (
        outlooks(jobs[0], usable, access)
        if len(jobs) == 1
        else [Outlook(each.name, each.value) for each in usable]
    )


class SetPriority(Action[Job]):
    name = "priority"
    label = "Change priority"
    preposition = " of"
    consequence = (
        "Where its queue preempts, a higher priority can stop other people's jobs, "
        "and a lower one can get this job stopped."
    )
    unconfirmed = (
        "The job is relabelled, but its queue does not show the new priority yet. Kueue ignores the label "
        "if the priority came from a pod PriorityClass, or if the job was admitted with no class."
    )

    @classmethod
    def why_not(cls, target: Job) -> str:
        if not target.is_active:
            return "It has finished."
        return "" if target.is_in_kueue or target.job_kind.takes_new_priority else _FIXED

    @classmethod
    def caution(cls, access: Access, target: Job) -> str:
        return "" if target.is_in_kueue else _NEW_PODS_ONLY

    @classmethod
    def form(cls, access: Access, targets: Sequence[Job], data: Mapping[str, Any] | None) -> forms.Form:
        current = {job.priority_class for job in targets}
        form = PriorityForm(data, initial={"priority_class": current.pop()} if len(current) == 1 else {})
        # In each cluster the same name may stand for another value.
        is_mixed = len({job.cluster_id for job in targets}) > 1
        labels = {
            each.priority_class: each.priority_class
            if is_mixed
            else f"{each.priority_class} ({each.priority:,}){': ' if str(each) else ''}{each}"
            for each in choices_for(access, targets)
        }
        form.fields["priority_class"].widget.choices = list(labels.items())
        return form

    def perform(self, actor: Actor, target: Job, entry: AuditEntry) -> Result:
        wanted = self.options["priority_class"]
        entry.before, entry.after = target.priority_class, wanted
        live = LiveJob.unfinished(target)
        queued = bool(live.situation.queue)
        if not (queued or target.job_kind.takes_new_priority):
            raise Refusal(_FIXED)
        # Any name would be accepted, and then Kueue would neither start nor stop the job.
        if wanted not in (classes := priority_classes(live.job.connection, _class_kind(queued))):
            raise BadInput(Problem(not_offered("priority class", wanted, classes), "priority_class"))
        if reason := too_high(classes[wanted], actor.access, target.namespace):
            raise forbidden(Problem(reason, "priority_class"))
        if queued:
            return self._in_line(live, wanted, classes[wanted])
        live.job.patch(target.job_kind.priority_patch(live.job.object, wanted))
        return Result(Outcome.DONE, f"Its priority is now {wanted}. {_NEW_PODS_ONLY}")

    def effect(self) -> Q:
        wanted = self.options["priority_class"]
        value = PriorityClass.objects.filter(
            cluster=OuterRef("cluster"), source=kueue.PRIORITY_CLASS.key, name=wanted, deleted_at=None
        )
        entries = QueueEntry.objects.filter(
            job_uid=OuterRef("uid"), cluster=OuterRef("cluster"), deleted_at=None, priority_class=wanted
        )
        in_line = Exists(entries.filter(priority__in=value.values("value")))
        return Q(in_line) | (~Q(queue_system=System.KUEUE) & Q(priority_class=wanted))

    def _in_line(self, live: LiveJob, wanted: str, value: int) -> Result:
        labelled = text(live.job.object, *kueue.PRIORITY_FIELD)
        if labelled == wanted and live.workload and live.situation.priority == (value, wanted):
            return Result(Outcome.UNCHANGED, f"Its priority was already {wanted}.")
        if not labelled and not live.situation.kind.is_suspended(live.job.object):
            raise Refusal(
                "It was admitted with no priority class, and Kueue adds one only while it is suspended."
            )
        live.job.patch(nest(kueue.PRIORITY_FIELD, wanted))
        return Result(Outcome.DONE, f"Its priority is now {wanted}.")


def _class_kind(in_kueue: bool) -> ApiKind:
    return kueue.PRIORITY_CLASS if in_kueue else POD_PRIORITY_CLASS
