"""Moving a job to another of Kueue's queues."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q

from jobs.actions import offered
from jobs.actions.base import Action, Actor, Refusal, Result
from jobs.actions.live import LiveJob
from jobs.formats.objects import nest
from jobs.formats.problems import BadInput, Problem
from jobs.kinds.facts import State
from jobs.models import Access, AuditEntry, Job, Outcome, Queue, QueueEntry
from jobs.queues import kueue

_NOT_KUEUE = "Only a job in one of Kueue's queues can move. Rerun it in the other queue instead."
_HOLDS_QUOTA = "It holds quota, and Kueue moves only a job that holds none. Suspend it first."


class MoveForm(forms.Form):
    queue = forms.CharField(widget=forms.RadioSelect, max_length=253)


class Move(Action[Job]):
    name = "queue"
    label = "Move"
    consequence = "It will wait in the other queue, keeping its priority and its age."
    unconfirmed = "The job is relabelled, but Kueue has not moved it yet."
    in_rows = False

    @classmethod
    def why_not(cls, target: Job) -> str:
        if not target.is_active:
            return "It has finished."
        if not target.is_in_kueue:
            return _NOT_KUEUE
        return "" if target.state in (State.QUEUED, State.SUSPENDED) else _HOLDS_QUOTA

    @classmethod
    def form(cls, access: Access, targets: Sequence[Job], data: Mapping[str, Any] | None) -> forms.Form:
        places = {(job.cluster_id, job.namespace) for job in targets}
        nearby = Queue.objects.visible_to(access).filter(namespace__in={job.namespace for job in targets})
        queues = [each for each in nearby if (each.cluster_id, each.namespace) in places]
        form = MoveForm(data, initial={"queue": targets[0].queue} if len(targets) == 1 else {})
        labels = {
            each.name: f"{each.name}: {each.state.lower()}, with {each.waiting:,} waiting"
            if len(places) == 1
            else each.name
            for each in queues
        }
        form.fields["queue"].widget.choices = sorted(labels.items())
        return form

    def perform(self, actor: Actor, target: Job, entry: AuditEntry) -> Result:
        wanted = entry.after = self.options["queue"]
        live = LiveJob.taken_in(target)
        if not (live.workload and (held := live.situation.entry)):
            raise Refusal(_NOT_KUEUE)
        entry.before, queues = held.queue, offered.queues(live.job.connection, target.namespace)
        if queues is not None and wanted not in queues:
            raise BadInput(
                Problem(offered.not_offered(f"queue in {target.namespace} called", wanted, queues), "queue")
            )
        if wanted == held.queue:
            return Result(Outcome.UNCHANGED, f"It was already in {wanted}.")
        if held.held_in:
            raise Refusal(_HOLDS_QUOTA)
        live.job.patch(nest(kueue.QUEUE_FIELD, wanted))
        # Kueue does not copy the label to a Workload that has been evicted or paused.
        live.workload.patch(nest(("spec", "queueName"), wanted))
        return Result(Outcome.DONE, f"It is now in {wanted}.")

    def effect(self) -> Q:
        return Q(
            Exists(
                QueueEntry.objects.filter(
                    job_uid=OuterRef("uid"),
                    cluster=OuterRef("cluster"),
                    deleted_at=None,
                    queue=self.options["queue"],
                )
            )
        )
