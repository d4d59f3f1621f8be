"""Creating and editing a schedule. Its template is first dry-run as a job of whoever saves it."""

import copy
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus

from jobs.actions import schedule_checks
from jobs.actions.base import Actor, Refusal, Result, outcome_of, pending, record
from jobs.actions.cluster_choice import in_its_cluster
from jobs.actions.create import Submission
from jobs.actions.drafts import Draft
from jobs.actions.live import Live
from jobs.actions.once import Once, Repeated
from jobs.actions.reading import Source, documents_in, jobs_in, template_in
from jobs.actions.rerun import as_written
from jobs.actions.runner import wait_until
from jobs.cluster import ClusterError, Resource
from jobs.cluster.connection import Connection, connection_to
from jobs.formats.manifests import Document
from jobs.formats.objects import Json, mapping, put, text
from jobs.formats.problems import BadInput, Problem
from jobs.kinds import copies
from jobs.kinds.base import OWNER_ANNOTATION, owner_of
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.models import AuditEntry, Origin, Outcome, Schedule
from jobs.schedules.kinds import RUN_SUFFIX, SCHEDULE_KINDS, ScheduleKind, blank_for
from jobs.schedules.timing import changes_in


@dataclass
class ScheduleSubmission(Submission):
    """`source` is a job or a schedule. In an edit it is a job, or empty to keep the template."""

    timing: Json = field(default_factory=dict)
    editing: Schedule | None = None
    opened_as: str = ""  # Its fingerprint when the editor was opened.
    # Filled in as they become known.
    before: Json = field(default_factory=dict)
    manifest: Json = field(default_factory=dict)
    accepted: Json = field(default_factory=dict)
    is_saved: bool = False


def is_schedule(source: Source) -> bool:
    try:
        return any(key_of(each.value) in SCHEDULE_KINDS for each in documents_in(source))
    except BadInput:
        return False  # Submitting it as a job will say what is wrong.


def save_schedule(actor: Actor, submission: ScheduleSubmission) -> Result:
    if submission.dry_run or submission.editing:
        actor = actor.keyed(Once())
    if submission.editing:
        return _save(submission, actor.within(submission.editing.cluster_id))
    return in_its_cluster(actor, "create", partial(_save, submission), dry_run=submission.dry_run)


def _save(submission: ScheduleSubmission, actor: Actor) -> Result:
    if submission.editing:
        entry = AuditEntry.about(submission.editing, **actor.signature, action="edit")
    else:
        entry = AuditEntry(**actor.signature, action="create", cluster_id=actor.access.cluster_id)
    result = outcome_of(lambda: _Saving(actor, submission, entry).run())
    if not submission.dry_run:
        actor.once.release()
        record(entry, result)
    return result


class _Saving:
    def __init__(self, actor: Actor, submission: ScheduleSubmission, entry: AuditEntry) -> None:
        self._actor, self._submission, self._entry = actor, submission, entry
        self._written: Document | None = None  # If a whole schedule was given.
        self._is_repeat = False  # An earlier attempt created it.

    @property
    def _connection(self) -> Connection:
        return connection_to(self._entry.cluster_id)

    @property
    def _kind(self) -> ScheduleKind:
        return SCHEDULE_KINDS[key_of(self._submission.manifest)]

    def run(self) -> Result:
        submission, entry, access = self._submission, self._entry, self._actor.access
        if reason := access.why_submits_nowhere:
            raise Refusal(reason, HTTPStatus.FORBIDDEN)
        draft = self._compose()
        schedule, is_edit = submission.manifest, bool(submission.editing)
        schedule_checks.check_fields(schedule, self._written)
        schedule_checks.check_run(schedule, draft, access)
        schedule_checks.check_controller(schedule, draft, self._connection.client, is_edit=is_edit)
        entry.before, entry.after = (
            " ".join(self._kind.when(each)).strip() for each in (submission.before, schedule)
        )
        self._send(draft, dry_run=True)
        if submission.dry_run:
            return Result(Outcome.UNCHANGED, "The cluster would accept this schedule. Nothing was saved.")
        entry.save()  # First, so that a crash leaves a record with an unknown outcome.
        self._send(draft, dry_run=False)
        submission.is_saved, entry.uid = True, submission.accepted["metadata"]["uid"]
        self._keep_description(draft)
        return self._confirmed()

    def _compose(self) -> Draft:
        """Makes the submission's manifest, and returns the draft of its template."""
        submission, entry = self._submission, self._entry
        changes = changes_in(submission.timing)
        draft = self._for_edit(submission.editing) if submission.editing else self._for_new(changes)
        schedule = submission.manifest
        entry.kind, entry.name = schedule["kind"], schedule["metadata"]["name"]
        entry.namespace = draft.named("namespace")
        self._kind.retime(schedule, changes)
        if submission.source:
            self._set_template(draft)
        return draft

    def _for_new(self, changes: Json) -> Draft:
        submission = self._submission
        documents = documents_in(submission.source)
        written = [each for each in documents if key_of(each.value) in SCHEDULE_KINDS]
        if written and len(documents) > 1:
            raise BadInput(Problem(f"There are {len(documents)} objects here. Save one schedule at a time."))
        if written:
            (self._written,) = written
            schedule = submission.manifest = copies.without_server_fields(self._written.value)
            draft = self._complete(template_in(self._written))
        else:
            draft = self._complete(self._only_job())
            schedule = submission.manifest = blank_for(draft.job)
            changes.setdefault("time_zone", "UTC")
        schedule["metadata"].pop("generateName", None)
        schedule["metadata"] |= {key: draft.named(key) for key in ("name", "namespace")}
        put(schedule, ("metadata", "annotations", OWNER_ANNOTATION), self._actor.user.username)
        return draft

    def _for_edit(self, row: Schedule) -> Draft:
        submission = self._submission
        if reason := self._actor.access.why_not_act(row.namespace, row.owner):
            raise Refusal(reason, HTTPStatus.FORBIDDEN)
        submission.before, submission.namespace = Live.of(row, row.schedule_kind).object, row.namespace
        if submission.opened_as not in ("", row.schedule_kind.fingerprint(submission.before)):
            raise Refusal("This schedule has changed since you opened it. Redo your edit in another tab.")
        submission.manifest = copy.deepcopy(submission.before)
        document = self._only_job() if submission.source else template_in(Document(submission.before))
        name = text(document.value, "name") or text(document.value, "metadata", "name")
        if name not in ("", row.name):
            raise BadInput(Problem(f"A schedule cannot be renamed, here from {row.name} to {name}.", "name"))
        return self._complete(document)

    def _only_job(self) -> Document:
        documents, self._submission.left_out = jobs_in(self._submission.source)
        if len(documents) > 1:
            raise BadInput(Problem(f"There are {len(documents)} jobs here, and a schedule runs one."))
        return documents[0]

    def _complete(self, document: Document) -> Draft:
        self._submission.drafts.append(draft := Draft(document))
        draft.complete(self._actor, self._submission.namespace, spare=len(RUN_SUFFIX))
        return draft

    def _set_template(self, draft: Draft) -> None:
        schedule, editing = self._submission.manifest, self._submission.editing
        job = copies.tidied(copy.deepcopy(draft.manifest))
        # An edit, even an operator's, leaves the runs with the owner that they had.
        owner = (
            (owner_of(self._kind.job_of(schedule)) or editing.owner) if editing else self._actor.user.username
        )
        if owner:
            put(job, ("metadata", "annotations", OWNER_ANNOTATION), owner)
        self._kind.set_job(schedule, job)

    def _send(self, draft: Draft, *, dry_run: bool) -> None:
        submission = self._submission
        # Objections to the schedule's own fields belong at its lines, not the template's.
        author = copy.copy(draft)
        if self._written:
            author.document, author.description = self._written, None
        resource = author.served(self._kind, submission.manifest["apiVersion"])
        with author.explained(submission.manifest, dry_run=dry_run):
            if submission.editing:
                submission.accepted = self._replace(submission.editing, resource, dry_run=dry_run)
            else:
                created = self._actor.once.create(
                    self._entry.cluster_id, resource, submission.manifest, dry_run=dry_run
                )
                submission.accepted, self._is_repeat = created.object, isinstance(created, Repeated)

    def _replace(self, row: Schedule, resource: Resource, *, dry_run: bool, retries: int = 2) -> Json:
        live = Live.of(row, self._kind).object
        if live["spec"] != self._submission.before["spec"]:
            raise Refusal("Someone else changed this schedule just now. Nothing was saved.")
        edited = live | {"spec": self._submission.manifest["spec"]}
        try:
            return self._connection.client.replace(resource, edited, dry_run=dry_run)
        except ClusterError as error:
            if error.status != HTTPStatus.CONFLICT or not retries:
                raise
        # Its controller has just written the status.
        return self._replace(row, resource, dry_run=dry_run, retries=retries - 1)

    def _keep_description(self, draft: Draft) -> None:
        submission, uid = self._submission, self._entry.uid
        if draft.description:
            fingerprint = self._kind.fingerprint(submission.accepted, of_template=True)
            # A late retry of the creation must not undo an edit.
            keep = Origin.objects.update_or_create if submission.editing else Origin.objects.get_or_create
            keep(uid=uid, defaults={"description": draft.description.plain(), "fingerprint": fingerprint})
        elif submission.source and submission.editing:
            Origin.objects.filter(uid=uid).delete()

    def _confirmed(self) -> Result:
        accepted = mapping(self._submission.accepted, "metadata")
        rows = Schedule.objects.filter(cluster=self._entry.cluster_id, uid=accepted["uid"])
        rows = rows.filter(manifest__metadata__generation__gte=accepted["generation"])
        wait_until(rows.exists)
        if not (row := rows.first()):
            return pending("The cluster saved it, but Runyard has not seen that yet.")
        if self._submission.editing:
            return Result(Outcome.DONE, "Saved.", created=row)
        if self._is_repeat:
            return Result(Outcome.UNCHANGED, "It was already scheduled.", HTTPStatus.CREATED, created=row)
        return Result(Outcome.DONE, "Scheduled.", HTTPStatus.CREATED, created=row)


def template_as_written(schedule: Schedule) -> Json:
    job = schedule.schedule_kind.job_of(schedule.manifest)
    return as_written(job, schedule.cluster) if key_of(job) in JOB_KINDS else job
