"""Suspending and resuming a job."""

from django.db.models import Q

from jobs.actions.base import Action, Actor, Refusal, Result, pending
from jobs.actions.live import LiveJob
from jobs.cluster.resource import PODS
from jobs.formats.objects import annotation, controller_of, nest
from jobs.kinds.base import SUSPENDED_FIELD
from jobs.kinds.facts import State
from jobs.kinds.pods import read_pod
from jobs.limits.steps import RESTARTING
from jobs.models import AuditEntry, Job, Outcome, WaitingResume
from jobs.queues import kueue


class Suspend(Action[Job]):
    name = "suspend"
    label = "Suspend"
    consequence = (
        "Its pods will be stopped and their logs will go with them. Work since the last checkpoint is lost. "
        "It stays suspended until someone resumes it."
    )
    unconfirmed = "The cluster accepted the suspension, but the job has not stopped yet."

    @classmethod
    def why_not(cls, target: Job) -> str:
        if not target.is_active:
            return "It has finished."
        if not target.suspendable:
            return target.job_kind.why_not_suspend(target.manifest.load())
        return "It is already suspended." if target.state == State.SUSPENDED else ""

    def perform(self, actor: Actor, target: Job, entry: AuditEntry) -> Result:
        live = _switchable(target)
        called_off, _ = WaitingResume.objects.filter(job=target).delete()
        if restarting := annotation(live.job.object, RESTARTING):
            # Or the restart would resume it.
            live.job.patch({"metadata": {"annotations": {RESTARTING: None}}})
        if is_paused(live) and not restarting:
            if called_off:
                return Result(Outcome.DONE, "It stays suspended: the waiting resume is called off.")
            return Result(Outcome.UNCHANGED, "It was already suspended.")
        entry.before, entry.after = target.state, State.SUSPENDED
        set_paused(live, True)
        return Result(Outcome.DONE, "Suspended.")

    def effect(self) -> Q:
        return Q(state=State.SUSPENDED)


class Resume(Action[Job]):
    name = "resume"
    label = "Resume"
    consequence = "It will start again with new pods, after waiting in its queue if it has one."
    unconfirmed = "The cluster accepted the resume, but the job has not moved yet."

    @classmethod
    def why_not(cls, target: Job) -> str:
        if target.state != State.SUSPENDED:
            return "It is not suspended."
        return "" if target.suspendable else Suspend.why_not(target)

    def perform(self, actor: Actor, target: Job, entry: AuditEntry) -> Result:
        live = _switchable(target)
        if not is_paused(live):
            return Result(Outcome.UNCHANGED, "It was not suspended.")
        entry.before = State.SUSPENDED
        if old_pods_remain(target, live):
            WaitingResume.objects.update_or_create(
                job=target, defaults={"user": actor.user, "via": actor.via}
            )
            return pending("It will resume once its old pods have stopped. Resuming sooner would fail it.")
        set_paused(live, False)
        WaitingResume.objects.filter(job=target).delete()
        return Result(Outcome.DONE, "Resumed.")

    def effect(self) -> Q:
        return ~Q(state=State.SUSPENDED)


def old_pods_remain(job: Job, live: LiveJob) -> bool:
    selector = job.job_kind.pods_that_block_resume(live.job.object)
    pods = live.job.connection.client.objects(PODS, job.namespace, selector) if selector else []
    own = [read_pod(pod) for pod in pods if (owner := controller_of(pod)) and owner.uid == job.uid]
    return any(pod.stopping or pod.unfinished for pod in own)


def _switchable(job: Job) -> LiveJob:
    live = LiveJob.taken_in(job)
    if reason := job.job_kind.why_not_suspend(live.job.object):
        raise Refusal(reason)
    return live


def is_paused(live: LiveJob) -> bool:
    if live.workload:
        return not kueue.is_active(live.workload.object) or kueue.starts_paused(live.job.object)
    return live.situation.kind.is_suspended(live.job.object)


def set_paused(live: LiveJob, paused: bool) -> None:
    kind, job = live.situation.kind, live.job.object
    if live.workload:
        live.workload.patch(kueue.activation(not paused))
    elif command := kind.command_to_switch(job, paused):
        live.job.command(command)
    else:
        mark = nest(SUSPENDED_FIELD, "true" if paused else None) if live.situation.queue else {}
        live.job.patch(nest(kind.suspend_field, paused) | mark)
    if not paused and kueue.starts_paused(job):
        live.job.patch(nest(kueue.GATE_FIELD, None))
