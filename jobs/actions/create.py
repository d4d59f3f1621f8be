"""Creating the jobs of a manifest or a description. All are checked before any is created."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from http import HTTPStatus

from jobs import hints
from jobs.actions.base import Actor, Refusal, Result, outcome_of, pending, record
from jobs.actions.cluster_choice import in_its_cluster
from jobs.actions.drafts import Draft
from jobs.actions.live import LiveJob
from jobs.actions.once import Once
from jobs.actions.reading import Source, jobs_in
from jobs.actions.runner import wait_until
from jobs.actions.suspend import set_paused
from jobs.cluster import ClusterError
from jobs.formats.objects import Json, text
from jobs.formats.problems import BadInput
from jobs.models import AuditEntry, Job, Origin, Outcome
from jobs.queues import kueue


@dataclass
class Submission:
    source: Source
    namespace: str = ""
    dry_run: bool = False
    finish: Callable[[Json], None] = lambda job: None  # Adds what an author may not write.
    # Filled in as they become known.
    drafts: list[Draft] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(self.left_out + [each for draft in self.drafts for each in draft.warnings]))


def submit(actor: Actor, submission: Submission) -> Result:
    """In the cluster that `actor` is narrowed to, or else the only one that they may submit in."""
    actor = actor.keyed(Once()) if submission.dry_run else actor
    return in_its_cluster(actor, "create", partial(_submit, submission), dry_run=submission.dry_run)


def _submit(submission: Submission, actor: Actor) -> Result:
    checked = outcome_of(lambda: _check(actor, submission))
    if submission.dry_run:
        return checked
    if not checked.accepted:
        actor.once.release()
        record(_entry(actor, submission.drafts[-1] if submission.drafts else None), checked)
        return checked
    results = [_create(actor, draft) for draft in submission.drafts]
    if len(results) == 1:
        return results[0]
    created = sum(result.accepted for result in results)
    worst = max(results, key=lambda result: result.status)
    said = f"Submitted {created} of {len(results)} jobs."
    return replace(
        worst, message=f"{said} {worst.message}" if worst.outcome != Outcome.DONE else said, created=None
    )


def _check(actor: Actor, submission: Submission) -> Result:
    documents, submission.left_out = jobs_in(submission.source)
    names = set()
    for index, draft in enumerate(map(Draft, documents)):
        submission.drafts.append(draft)
        draft.complete(actor.keyed(actor.once.for_part(index)), submission.namespace)
        if (name := (draft.kind.key, draft.named("namespace"), draft.named("name"))) in names:
            raise BadInput(draft.problem("An earlier job in this file has the same name.", "metadata.name"))
        names.add(name)
        submission.finish(draft.job)
        draft.check(actor.access)
    subject = "it" if len(names) == 1 else f"all {len(names)} jobs"
    return Result(Outcome.UNCHANGED, f"The cluster would accept {subject}. Nothing was created.")


def _entry(actor: Actor, draft: Draft | None) -> AuditEntry:
    named = {name: draft.named(name) for name in ("namespace", "name")} if draft else {}
    kind = text(draft.job, "kind") if draft else ""
    return AuditEntry(
        **actor.signature, action="create", cluster_id=actor.access.cluster_id, kind=kind, **named
    )


def _create(actor: Actor, draft: Draft) -> Result:
    entry = _entry(actor, draft)
    entry.save()  # First, so that a crash leaves a record with an unknown outcome.
    draft.result = outcome_of(partial(_send, draft, entry))
    record(entry, draft.result)
    hints.announce([hints.job(entry.uid)])
    return draft.result


def _send(draft: Draft, entry: AuditEntry) -> Result:
    draft.send(dry_run=False)
    entry.uid = draft.accepted["metadata"]["uid"]
    if draft.description:
        Origin.objects.get_or_create(uid=entry.uid, defaults={"description": draft.description.plain()})
    mirrored = Job.objects.filter(cluster=entry.cluster_id, uid=entry.uid)
    wait_until(mirrored.exists)
    draft.row = mirrored.first()
    if draft.row is None:
        return pending("The cluster created it, but Runyard has not seen it there yet.")
    if kueue.starts_paused(draft.accepted) and draft.row.queue:
        _keep_paused(draft.row)
    if draft.is_repeat:
        return Result(Outcome.UNCHANGED, "It was already submitted.", HTTPStatus.CREATED, created=draft.row)
    return Result(Outcome.DONE, "Submitted.", HTTPStatus.CREATED, created=draft.row)


def first_name(actor: Actor, proposed: str) -> str:
    """For a job that is about to be submitted alone: the name that any earlier attempt gave it."""
    return actor.once.for_part(0).name(proposed)


def _keep_paused(job: Job) -> None:
    """Before 0.19, Kueue ignores the annotation that keeps a new job waiting."""
    with suppress(Refusal, ClusterError):
        live = LiveJob.taken_in(job)
        still_paused = kueue.starts_paused(live.job.object)  # A retry may come after a resume.
        if still_paused and live.workload and not kueue.starts_paused(live.workload.object):
            set_paused(live, True)
