"""A job on its way to the cluster: read, completed, vetted and dry-run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus

from django.utils.crypto import get_random_string

from jobs.actions import offered, queueing
from jobs.actions.base import Actor, Refusal, Result, forbidden
from jobs.actions.once import Repeated
from jobs.actions.vetting import vet
from jobs.browse import starters
from jobs.cluster import ClusterError, Resource
from jobs.cluster.connection import connection_to
from jobs.cluster.rejections import explain_rejection
from jobs.describe.build import build, field_of
from jobs.describe.description import Description, is_description
from jobs.formats.manifests import Document
from jobs.formats.objects import Json, Path, dig, put, spell, text
from jobs.formats.problems import BadInput, Problem
from jobs.formats.typed import validated
from jobs.kinds import copies, doubts
from jobs.kinds.base import OWNER_ANNOTATION, JobKind
from jobs.kinds.facts import ApiKind
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.kinds.runtimes import RUNTIME_KEY, without_runtime
from jobs.limits.fields import write_limits
from jobs.models import Access, Cluster, Job
from jobs.models.access import NAMESPACE_PATTERN
from jobs.queues import gangs, task_groups

_SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789"  # No vowels, so no words.
_SUFFIX_LENGTH = 5


def with_suffix(stem: str) -> str:
    return stem + get_random_string(_SUFFIX_LENGTH, _SUFFIX_LETTERS)


@dataclass
class Draft:
    """Its fields are filled in as they become known, so a refused one still has something to show."""

    document: Document
    description: Description | None = None
    job: Json = field(default_factory=dict)  # With its runtime, if it has one.
    accepted: Json = field(default_factory=dict)  # As the server returned it.
    warnings: list[str] = field(default_factory=list)
    result: Result | None = None
    row: Job | None = None
    is_repeat: bool = False  # An earlier attempt created it.

    @property
    def kind(self) -> JobKind:
        return JOB_KINDS[key_of(self.job)]

    @property
    def is_built(self) -> bool:
        """A description that is refused for its namespace has only that, and no kind."""
        return key_of(self.job) in JOB_KINDS

    @property
    def manifest(self) -> Json:
        return without_runtime(self.job)

    def named(self, field: str) -> str:
        return text(self.job, "metadata", field)[:253]

    def problem(self, message: str, where: str | Path) -> Problem:
        """At the place in what the author wrote."""
        name = where if isinstance(where, str) else spell(where)
        name = "spec.runtimeRef" if name.startswith(RUNTIME_KEY) else name
        return self.document.problem(message, (self.description and field_of(name)) or name)

    def complete(self, actor: Actor, namespace: str, *, spare: int = 0) -> None:
        """Raises Refusal, BadInput or ClusterError. A made-up name leaves `spare` room."""
        access, written = actor.access, self.document.value
        self._cluster_id, self._once = access.cluster_id, actor.once
        self._connection = connection_to(self._cluster_id)
        self.warnings = list(self.document.warnings)
        if is_description(written):
            asked = self.description = validated(Description, written, self.document.problem)
            asked = asked.model_copy(
                update={"namespace": self._namespace(asked.namespace, namespace, access)}
            )
            with self._placed():
                written = build(asked, offer := starters.offer(access))
        self._check_shape(written)
        kind = JOB_KINDS[key_of(written)]
        job = self.job = copies.for_submission(kind, written)
        job["metadata"]["namespace"] = self._namespace(dig(job, "metadata", "namespace"), namespace, access)
        self._resource = self.served(kind, job["apiVersion"])
        self._add_runtime()
        self._name(spare)
        put(job, ("metadata", "annotations", OWNER_ANNOTATION), actor.user.username)
        with self._placed():
            write_limits(kind, job, Cluster.objects.get(id=self._cluster_id).nodes())
            if self.description and (scheduler := offer.scheduler(self.description)):
                run_id = gangs.run_id(job, with_suffix(""))
                gangs.write(kind, job, scheduler, self.description.queue, self.description.gang, run_id)
                self.warnings += gangs.doubts(kind, scheduler)

    def check(self, access: Access) -> None:
        self.warnings += vet(
            access, self._connection, self.kind, self.job, self.problem, lenient=not self.description
        )
        self.warnings += queueing.why_it_would_not_queue(self._connection, self.kind, self.job)
        self.warnings += [str(self.problem(why, path)) for path, why in doubts.sizes(self.job)]
        self._check_gang()
        self.warnings += queueing.why_it_would_not_start(access, self.kind, self.job, self.description)
        self.send(dry_run=True)
        if reason := doubts.name(self.kind, self.job):
            raise BadInput(self.problem(reason, "metadata.name"))

    def send(self, *, dry_run: bool) -> None:
        with self.explained(self.manifest, dry_run=dry_run):
            created = self._once.create(self._cluster_id, self._resource, self.manifest, dry_run=dry_run)
        self.accepted, self.is_repeat = copies.for_storage(created.object), isinstance(created, Repeated)
        self.warnings = list(dict.fromkeys(self.warnings + created.warnings))

    def served(self, kind: ApiKind, api_version: str) -> Resource:
        version = api_version.rpartition("/")[2]
        if version in kind.versions and (resource := self._connection.resource(kind, version)):
            return resource
        other = self._connection.resource(kind)
        message = (
            f"This cluster serves {kind.kind} as {other.api_version}."
            if other
            else f"{kind.key} is not installed in this cluster."
        )
        raise BadInput(self.problem(message, "apiVersion"))

    @contextmanager
    def explained(self, sent: Json, *, dry_run: bool) -> Iterator[None]:
        """Turns the server's objections to a write into problems at their lines."""
        try:
            yield
        except ClusterError as error:
            if error.reason == "AlreadyExists":
                problem = self.problem(
                    f"A {sent['kind']} of this name is already in the namespace.", "metadata.name"
                )
                raise Refusal(str(problem), problems=[problem]) from error
            if error.status in (400, 404, 413, 422):
                raise BadInput(
                    *(self.problem(why, where) for where, why in explain_rejection(error, sent))
                ) from error
            if dry_run and error.outcome_unknown:
                raise Refusal(f"Nothing was created: {error.message}.", HTTPStatus.BAD_GATEWAY) from error
            raise

    def _check_gang(self) -> None:
        found = [
            (self.problem(why, path), breaks)
            for path, why, breaks in task_groups.mismatches(self.kind, self.job)
        ]
        if broken := [problem for problem, breaks in found if breaks]:
            raise BadInput(*broken[:20])
        self.warnings += [str(problem) for problem, _ in found[:20]]

    @contextmanager
    def _placed(self) -> Iterator[None]:
        """Gives problems their places in what the author wrote."""
        try:
            yield
        except BadInput as error:
            raise BadInput(*(self.problem(each.message, each.field) for each in error.problems)) from error

    def _check_shape(self, manifest: Json) -> None:
        for path in (("metadata",), ("metadata", "annotations"), ("metadata", "labels"), ("spec",)):
            if not isinstance(dig(manifest, *path), dict | None):
                raise BadInput(self.problem("This must be a map.", path))
        if not manifest.get("spec"):
            raise BadInput(self.problem("This is missing.", "spec"))

    def _namespace(self, written: object, chosen: str, access: Access) -> str:
        if written and chosen and written != chosen:
            message = f"The job is for the namespace {written}, but {chosen} was chosen."
            raise BadInput(self.problem(message, "metadata.namespace"))
        own = [namespace for namespace in access.namespaces or () if access.can_submit(namespace)]
        namespace = (
            written
            or chosen
            or (own[0] if len(own) == 1 else "default" if access.can_submit("default") else "")
        )
        if not isinstance(namespace, str) or not re.fullmatch(NAMESPACE_PATTERN, namespace):
            message = (
                f"“{namespace}” is not a namespace's name." if namespace else "Say which namespace it is for."
            )
            raise BadInput(self.problem(message, "metadata.namespace"))
        if not access.can_submit(namespace):
            self.job.setdefault("metadata", {})["namespace"] = namespace  # For the audit log.
            raise forbidden(Problem(f"You may not submit jobs in {namespace}."))
        return namespace

    def _add_runtime(self) -> None:
        if wanted := self.kind.runtime(self.job):
            found = offered.runtimes(self._connection, wanted)
            if wanted.name not in found:
                raise BadInput(
                    self.problem(offered.not_offered(wanted.kind.kind, wanted.name, found), "spec.runtimeRef")
                )
            self.job[RUNTIME_KEY] = found[wanted.name]

    def _name(self, spare: int) -> None:
        """Chosen here, since a retry of `generateName` after a lost reply would make a second job."""
        metadata = self.job["metadata"]
        name, stem = metadata.pop("name", None), metadata.pop("generateName", None)
        if not name and stem and isinstance(stem, str):
            name = with_suffix(stem[: max(self.kind.longest_name(self.job) - _SUFFIX_LENGTH - spare, 1)])
        if not name or not isinstance(name, str) or len(name) > 253:
            raise BadInput(
                self.problem("The job needs a name, as text of at most 253 characters.", "metadata.name")
            )
        self.job["metadata"] = {"name": self._once.name(name), **metadata}
