"""Creating and editing a schedule. Its template is first dry-run as a job of whoever saves it."""

import copy
from dataclasses import dataclass, field, replace
from functools import partial
from http import HTTPStatus

from jobs.actions.aiming import in_its_cluster
from jobs.actions.base import Actor, Refusal, Result, outcome_of, pending, record
from jobs.actions.create import Submission
from jobs.actions.drafts import Draft, explained, served
from jobs.actions.live import Live
from jobs.actions.once import Once
from jobs.actions.reading import Source, documents_in, jobs_in
from jobs.actions.rerun import as_written
from jobs.actions.runner import wait_until
from jobs.actions.schedules import starts_at_once
from jobs.cluster import ClusterError, crons
from jobs.cluster.connection import Connection, connection_to
from jobs.formats.manifests import Document
from jobs.formats.objects import Json, dig, mapping, put, text
from jobs.formats.problems import BadInput, Problem
from jobs.kinds import copies
from jobs.kinds.base import OWNER_ANNOTATION, owner_of
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.models import AuditEntry, Origin, Outcome, Schedule
from jobs.queues import gangs
from jobs.schedules import crd, plan
from jobs.schedules.facts import read_schedule
from jobs.schedules.kinds import CRON, RUN_SUFFIX, SCHEDULE_KINDS, ScheduleKind, blank_for
from jobs.schedules.timing import changes_in, times_of

_IN_MANIFEST = {"schedule": "spec.schedule", "time_zone": "spec.timeZone"}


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

    @property
    def _connection(self) -> Connection:
        return connection_to(self._entry.cluster_id)

    @property
    def _kind(self) -> ScheduleKind:
        return SCHEDULE_KINDS[key_of(self._submission.manifest)]

    def run(self) -> Result:
        submission, entry = self._submission, self._entry
        if reason := self._actor.access.why_submits_nowhere:
            raise Refusal(reason, HTTPStatus.FORBIDDEN)
        changes = changes_in(submission.timing)
        draft = self._for_edit(submission.editing) if submission.editing else self._for_new(changes)
        schedule = submission.manifest
        entry.kind, entry.namespace, entry.name = (
            schedule["kind"],
            draft.named("namespace"),
            schedule["metadata"]["name"],
        )
        self._kind.retime(schedule, changes)
        if submission.source:
            earlier = submission.editing and (
                owner_of(self._kind.job_of(schedule)) or submission.editing.owner
            )
            self._set_template(draft, self._actor.user.username if earlier is None else str(earlier))
        self._check(draft)
        entry.before, entry.after = (
            " ".join(self._kind.when(each)).strip() for each in (submission.before, schedule)
        )
        self._send(draft, dry_run=True)
        if submission.dry_run:
            return Result(Outcome.UNCHANGED, "The cluster would accept this schedule. Nothing was saved.")
        entry.save()  # First, so that a crash leaves a record with an unknown outcome.
        self._send(draft, dry_run=False)
        submission.is_saved, entry.uid = True, submission.accepted["metadata"]["uid"]
        if draft.description:
            # A late retry of the creation must not undo an edit.
            keep = Origin.objects.update_or_create if submission.editing else Origin.objects.get_or_create
            keep(
                uid=entry.uid,
                defaults={
                    "description": draft.description.plain(),
                    "fingerprint": self._kind.fingerprint(submission.accepted, of_template=True),
                },
            )
        elif submission.source and submission.editing:
            Origin.objects.filter(uid=entry.uid).delete()
        return self._confirmed()

    def _for_new(self, changes: Json) -> Draft:
        submission = self._submission
        documents = documents_in(submission.source)
        written = [each for each in documents if key_of(each.value) in SCHEDULE_KINDS]
        if written and len(documents) > 1:
            raise BadInput(Problem(f"There are {len(documents)} objects here. Save one schedule at a time."))
        if written:
            (self._written,) = written
            schedule = submission.manifest = copies.without_server_fields(self._written.value)
            draft = self._complete(self._template_of(self._written))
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
        document = self._only_job() if submission.source else self._template_of(Document(submission.before))
        if (name := text(document.value, "name") or text(document.value, "metadata", "name")) not in (
            "",
            row.name,
        ):
            raise BadInput(Problem(f"A schedule cannot be renamed, here from {row.name} to {name}.", "name"))
        return self._complete(document)

    def _only_job(self) -> Document:
        documents, self._submission.left_out = jobs_in(self._submission.source)
        if len(documents) > 1:
            raise BadInput(Problem(f"There are {len(documents)} jobs here, and a schedule runs one."))
        return documents[0]

    def _template_of(self, schedule: Document) -> Document:
        kind = SCHEDULE_KINDS[key_of(schedule.value)]
        job, part = kind.job_of(schedule.value), schedule.part(kind.template_field)
        if stem := text(schedule.value, "metadata", "generateName"):
            job["metadata"]["generateName"] = stem
        if not job["spec"]:
            raise BadInput(schedule.problem("The job's spec is missing.", (*kind.template_field, "spec")))
        try:
            jobs_in(job)
        except BadInput as error:
            raise BadInput(schedule.problem(error.problems[0].message, kind.template_field)) from error
        return Document(
            job,
            {name: line for name, line in schedule.lines.items() if name.startswith("metadata")} | part.lines,
        )

    def _complete(self, document: Document) -> Draft:
        self._submission.drafts.append(draft := Draft(document))
        draft.complete(self._actor, self._submission.namespace, spare=len(RUN_SUFFIX))
        return draft

    def _set_template(self, draft: Draft, owner: str) -> None:
        job = copies.tidied(copy.deepcopy(draft.manifest))
        if owner:
            put(job, ("metadata", "annotations", OWNER_ANNOTATION), owner)
        self._kind.set_job(self._submission.manifest, job)

    def _check(self, draft: Draft) -> None:
        submission, schedule = self._submission, self._submission.manifest
        try:
            times_of(*self._kind.when(schedule))
        except BadInput as error:
            (problem,) = error.problems
            raise BadInput(
                self._written.problem(problem.message, _IN_MANIFEST[problem.field])
                if self._written
                else problem
            ) from error
        if isinstance(limit := dig(schedule, "spec", "historyLimit"), int) and limit < 0:
            raise BadInput(Problem("This cannot be negative.", "spec.historyLimit"))
        if reason := plan.unreadable_deadline(schedule):
            raise BadInput(Problem(reason, "spec.deadline"))
        name, longest = schedule["metadata"]["name"], draft.kind.longest_name(draft.job) - len(RUN_SUFFIX)
        if len(name) > longest:
            raise BadInput(
                draft.problem(f"This can be at most {longest} characters, to name its runs.", "metadata.name")
            )
        draft.job["metadata"]["name"] = name + RUN_SUFFIX
        draft.check(self._actor.access)
        runner = crons.runner(self._connection.client) if self._kind is CRON else None
        if runner is crd.Runner.NONE:
            raise Refusal(
                f"To schedule a {draft.kind.label}, an administrator must first run: runyard install_cron"
            )
        if runner and (reason := crd.why_cannot_run(runner, draft.job)):
            raise Refusal(reason)
        if runner is not crd.Runner.RUNYARD and gangs.is_application(draft.kind, draft.job):
            draft.warnings.append(
                "Its runs will share one application id, so YuniKorn will merge those that overlap."
            )
        draft.warnings += crd.doubts(runner, schedule) if runner else []
        if (row := submission.editing) and runner is not crd.Runner.RUNYARD:
            edited = Schedule(source=row.source, **vars(read_schedule(schedule)))
            draft.warnings += [] if edited.suspended else filter(None, [starts_at_once(edited)])

    def _send(self, draft: Draft, *, dry_run: bool) -> None:
        submission, client = self._submission, self._connection.client
        # Objections to the schedule's own fields belong at its lines, not the template's.
        author = replace(draft, document=self._written, description=None) if self._written else draft
        resource = served(self._connection, self._kind, submission.manifest["apiVersion"], author)
        with explained(submission.manifest, author, dry_run=dry_run):
            if not submission.editing:
                submission.accepted = self._actor.once.create(
                    self._entry.cluster_id, resource, submission.manifest, dry_run=dry_run
                ).object
                return
            for tries_left in (2, 1, 0):
                live = Live.of(submission.editing, self._kind).object
                if live["spec"] != submission.before["spec"]:
                    raise Refusal("Someone else changed this schedule just now. Nothing was saved.")
                try:
                    submission.accepted = client.replace(
                        resource, live | {"spec": submission.manifest["spec"]}, dry_run=dry_run
                    )
                    return
                except ClusterError as error:
                    if error.status != 409 or not tries_left:  # Its controller has written the status.
                        raise

    def _confirmed(self) -> Result:
        accepted, is_edit = mapping(self._submission.accepted, "metadata"), bool(self._submission.editing)
        rows = Schedule.objects.filter(cluster=self._entry.cluster_id, uid=accepted["uid"])
        rows = rows.filter(manifest__metadata__generation__gte=accepted["generation"])
        wait_until(rows.exists)
        if not (row := rows.first()):
            return pending("The cluster saved it, but Runyard has not seen that yet.")
        return Result(
            Outcome.DONE,
            "Saved." if is_edit else "Scheduled.",
            HTTPStatus.OK if is_edit else HTTPStatus.CREATED,
            created=row,
        )


def template_as_written(schedule: Schedule) -> Json:
    job = schedule.schedule_kind.job_of(schedule.manifest)
    return as_written(job, schedule.cluster) if key_of(job) in JOB_KINDS else job
