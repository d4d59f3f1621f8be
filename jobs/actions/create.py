"""Creating a job from a manifest."""

import re
from dataclasses import dataclass, field
from http import HTTPStatus

from django.utils.crypto import get_random_string

from jobs import hints
from jobs.actions.base import Actor, Refusal, Result, outcome_of, pending, record
from jobs.actions.runner import wait_until
from jobs.actions.vetting import vet
from jobs.cluster import ClusterError, Resource
from jobs.cluster.connection import Connection, connection_to
from jobs.cluster.rejections import explain_rejection
from jobs.formats import manifests
from jobs.formats.manifests import Document
from jobs.formats.objects import Json, dig, put, text
from jobs.formats.problems import BadInput, Problem
from jobs.kinds import copies
from jobs.kinds.base import OWNER_ANNOTATION, JobKind
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.models import Access, AuditEntry, Job, Outcome
from jobs.models.access import NAMESPACE_PATTERN
from jobs.queues import kueue

_SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789"  # No vowels, so no words.


@dataclass
class Submission:
    source: str | bytes
    namespace: str = ""
    dry_run: bool = False
    # Filled in as they become known.
    manifest: Json = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    job: Job | None = None


def submit(actor: Actor, submission: Submission) -> Result:
    if not actor.access.clusters:
        return Result(Outcome.REFUSED, "No cluster is connected.", HTTPStatus.SERVICE_UNAVAILABLE)
    entry = AuditEntry(
        username=actor.user.username, via=actor.via, action="create", cluster_id=actor.access.clusters[0]
    )
    result = outcome_of(lambda: _submit(actor, submission, entry))
    if not submission.dry_run:
        record(entry, result)
        hints.announce([hints.job(entry.uid)])
    return result


def _submit(actor: Actor, submission: Submission, entry: AuditEntry) -> Result:
    if not actor.access.submits_somewhere:
        raise Refusal("You may not submit jobs: that takes the role of member.", HTTPStatus.FORBIDDEN)
    document = _only_document(submission.source)
    kind = _kind_of(document)
    job = copies.for_submission(kind, document.value)
    entry.kind, entry.name = kind.kind, _name(document)[:253]
    entry.namespace = _namespace(document, submission.namespace, actor.access)
    job["metadata"].pop("generateName", None)
    job["metadata"] |= {"name": entry.name, "namespace": entry.namespace}
    put(job, ("metadata", "annotations", OWNER_ANNOTATION), actor.user.username)

    connection = connection_to(entry.cluster_id)
    vet(actor.access, connection, kind, job, document)
    resource = _resource(connection, kind, document)
    submission.warnings = document.warnings + _warnings(connection, job)
    _create(connection, resource, job, document, submission, dry_run=True)
    if submission.dry_run:
        return Result(Outcome.UNCHANGED, "The cluster would accept it. Nothing was created.")
    entry.save()  # First, so that a crash leaves a record with an unknown outcome.
    _create(connection, resource, job, document, submission, dry_run=False)
    entry.uid = submission.manifest["metadata"]["uid"]
    mirrored = Job.objects.filter(cluster=entry.cluster_id, uid=entry.uid)
    wait_until(mirrored.exists)
    submission.job = mirrored.first()
    if submission.job is None:
        return pending("The cluster created it, but Runyard has not seen it there yet.")
    return Result(Outcome.DONE, "Submitted.", HTTPStatus.CREATED)


def _only_document(source: str | bytes) -> Document:
    documents = manifests.load(manifests.decode(source) if isinstance(source, bytes) else source)
    if not documents:
        raise BadInput(Problem("The manifest is empty."))
    if len(documents) > 1:
        kinds = ", ".join(text(each.value, "kind")[:40] or "no kind" for each in documents[:10])
        raise BadInput(
            Problem(f"There are {len(documents)} documents here ({kinds}). Submit one job at a time.")
        )
    return documents[0]


def _kind_of(document: Document) -> JobKind:
    manifest = document.value
    for name in ("apiVersion", "kind"):
        if not text(manifest, name):
            raise BadInput(
                Problem(
                    "This is missing. A manifest is a map with apiVersion, kind, metadata and spec.", name
                )
            )
    for path in (("metadata",), ("metadata", "annotations"), ("metadata", "labels"), ("spec",)):
        if not isinstance(dig(manifest, *path), dict | None):
            raise BadInput(document.problem("This must be a map.", path))
    if kind := JOB_KINDS.get(key_of(manifest)):
        return kind
    known = ", ".join(dict.fromkeys(kind.kind for kind in JOB_KINDS.values()))
    asked = f"{manifest['kind']} of {manifest['apiVersion']}"[:200]
    raise BadInput(
        document.problem(f"{asked} is not a kind of job that Runyard creates. It knows {known}.", "kind")
    )


def _name(document: Document) -> str:
    """Chosen here, since a retry of `generateName` after a lost reply would make a second job."""
    name = dig(document.value, "metadata", "name")
    if not name and (stem := text(document.value, "metadata", "generateName")):
        return stem[:58] + get_random_string(5, _SUFFIX_LETTERS)
    if not name or not isinstance(name, str) or len(name) > 253:
        raise BadInput(
            document.problem("The job needs a name, as text of at most 253 characters.", "metadata.name")
        )
    return name


def _namespace(document: Document, chosen: str, access: Access) -> str:
    written = dig(document.value, "metadata", "namespace")
    if written and chosen and written != chosen:
        message = f"The manifest is for the namespace {written}, but {chosen} was chosen."
        raise BadInput(document.problem(message, "metadata.namespace"))
    own = [namespace for namespace in access.namespaces or () if access.can_submit(namespace)]
    namespace = (
        written or chosen or (own[0] if len(own) == 1 else "default" if access.can_submit("default") else "")
    )
    if not isinstance(namespace, str) or not re.fullmatch(NAMESPACE_PATTERN, namespace):
        message = (
            f"“{namespace}” is not a namespace's name." if namespace else "Say which namespace it is for."
        )
        raise BadInput(document.problem(message, "metadata.namespace"))
    return namespace


def _resource(connection: Connection, kind: JobKind, document: Document) -> Resource:
    version = document.value["apiVersion"].rpartition("/")[2]
    if version in kind.versions and (resource := connection.resource(kind, version)):
        return resource
    served = connection.resource(kind)
    message = (
        f"This cluster serves {kind.kind} as {served.api_version}."
        if served
        else f"{kind.key} is not installed in this cluster."
    )
    raise BadInput(document.problem(message, "apiVersion"))


def _warnings(connection: Connection, job: Json) -> list[str]:
    if text(job, *kueue.QUEUE_FIELD) and not connection.resource(kueue.WORKLOAD):
        return [
            "Kueue is not installed in this cluster, so the job will not wait in the queue that it names."
        ]
    return []


def _create(
    connection: Connection,
    resource: Resource,
    job: Json,
    document: Document,
    submission: Submission,
    *,
    dry_run: bool,
) -> None:
    try:
        created = connection.client.create(resource, job, dry_run=dry_run)
    except ClusterError as error:
        if error.reason == "AlreadyExists":
            problem = document.problem(
                "A job of this kind and name is already in the namespace.", "metadata.name"
            )
            raise Refusal(str(problem), problems=[problem]) from error
        if error.status in (400, 404, 413, 422):
            raise BadInput(
                *(document.problem(why, where) for where, why in explain_rejection(error, job))
            ) from error
        if dry_run and error.outcome_unknown:
            raise Refusal(f"Nothing was created: {error.message}.", HTTPStatus.BAD_GATEWAY) from error
        raise
    submission.manifest = copies.for_storage(created.object)
    submission.warnings = list(dict.fromkeys(submission.warnings + created.warnings))
