"""Changing a job's priority in its queue."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q

from jobs.actions.base import Action, Actor, Refusal, Result, forbidden
from jobs.actions.live import LiveJob
from jobs.actions.offered import not_offered, priority_classes, too_high
from jobs.formats.objects import nest, text
from jobs.formats.problems import BadInput, Problem
from jobs.models import Access, AuditEntry, Job, Outcome, PriorityClass, QueueEntry
from jobs.queues import kueue

_NO_QUEUE = "It is in no queue, and Kubernetes cannot change the priority of a job's pods."


class PriorityForm(forms.Form):
    # The choices are only offered: `perform` refuses any other, so that the attempt is audited.
    priority_class = forms.CharField(widget=forms.RadioSelect, max_length=253)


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
        return "It has finished." if not target.is_active else "" if target.queue else _NO_QUEUE

    @classmethod
    def form(cls, access: Access, targets: Sequence[Job], data: Mapping[str, Any] | None) -> forms.Form:
        highest = max((access.highest_priority(job.namespace) for job in targets), default=0)
        classes = PriorityClass.objects.visible_to(access).filter(source=kueue.PRIORITY_CLASS.key)
        current = {job.priority_class for job in targets}
        form = PriorityForm(data, initial={"priority_class": current.pop()} if len(current) == 1 else {})
        form.fields["priority_class"].widget.choices = [
            (each.name, f"{each.name} ({each.value:,})")
            for each in classes.order_by("-value")
            if each.value <= highest
        ]
        return form

    def perform(self, actor: Actor, target: Job, entry: AuditEntry) -> Result:
        wanted = self.options["priority_class"]
        entry.before, entry.after = target.priority_class, wanted
        live = LiveJob.unfinished(target)
        classes = priority_classes(live.job.connection, kueue.PRIORITY_CLASS)
        # Kueue would accept the label, and then neither start nor stop the job.
        if wanted not in classes and live.situation.surroundings.has_queues:
            raise BadInput(Problem(not_offered("priority class", wanted, classes), "priority_class"))
        if not live.situation.queue:
            raise Refusal(_NO_QUEUE)
        if reason := too_high(classes[wanted], actor.access, target.namespace):
            raise forbidden(Problem(reason, "priority_class"))
        labelled = text(live.job.object, *kueue.PRIORITY_FIELD) == wanted
        if labelled and live.workload and live.situation.priority == (classes[wanted], wanted):
            return Result(Outcome.UNCHANGED, f"Its priority was already {wanted}.")
        if not text(live.job.object, *kueue.PRIORITY_FIELD) and not target.job_kind.is_suspended(
            live.job.object
        ):
            raise Refusal(
                "It was admitted with no priority class, and Kueue adds one only while it is suspended."
            )
        live.job.patch(nest(kueue.PRIORITY_FIELD, wanted))
        return Result(Outcome.DONE, f"Its priority is now {wanted}.")

    def effect(self) -> Q:
        wanted = self.options["priority_class"]
        value = PriorityClass.objects.filter(source=kueue.PRIORITY_CLASS.key, name=wanted, deleted_at=None)
        entries = QueueEntry.objects.filter(job_uid=OuterRef("uid"), deleted_at=None, priority_class=wanted)
        return Q(Exists(entries.filter(priority__in=value.values("value"))))
