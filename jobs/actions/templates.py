"""Saving a job for the others in a namespace to start from."""

import re
from http import HTTPStatus

from jobs.actions.base import Actor, Refusal, Result, forbidden, outcome_of, record
from jobs.actions.cluster_choice import in_its_cluster
from jobs.actions.reading import Source, jobs_in
from jobs.describe.description import Description, is_description
from jobs.formats import manifests
from jobs.formats.objects import Json, text
from jobs.formats.problems import BadInput, Problem
from jobs.formats.typed import validated
from jobs.models import AuditEntry, JobTemplate, Outcome
from jobs.models.access import NAMESPACE_PATTERN

LONGEST_NAME = 100


def save(actor: Actor, namespace: str, name: str, source: Source) -> Result:
    """In place of one of that name, if the actor may change it."""

    def audited(actor: Actor) -> Result:
        entry = _entry(actor, "save template", namespace[:63], name[:LONGEST_NAME])
        result = outcome_of(lambda: _save(actor, entry, namespace, name.strip(), source))
        record(entry, result)
        return result

    return in_its_cluster(actor, "save template", audited)


def delete(actor: Actor, template: JobTemplate) -> Result:
    actor = actor.within(template.cluster_id)
    if reason := actor.access.why_not_act(template.namespace, template.owner):
        result = Refusal(reason, HTTPStatus.FORBIDDEN).result
    else:
        template.delete()
        result = Result(Outcome.DONE, f"Deleted the template {template.name}.")
    record(_entry(actor, "delete template", template.namespace, template.name), result)
    return result


def _entry(actor: Actor, action: str, namespace: str, name: str) -> AuditEntry:
    cluster = actor.access.cluster_id
    return AuditEntry(**actor.signature, action=action, cluster_id=cluster, namespace=namespace, name=name)


def _save(actor: Actor, entry: AuditEntry, namespace: str, name: str, source: Source) -> Result:
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise BadInput(Problem(f"Give the template a name of at most {LONGEST_NAME} characters.", "template"))
    documents, _ = jobs_in(source)
    for document in documents:
        if is_description(document.value):
            validated(Description, document.value, document.problem)
    first = documents[0].value
    namespace = namespace or text(first, "namespace") or text(first, "metadata", "namespace")
    if not re.fullmatch(NAMESPACE_PATTERN, namespace):
        raise BadInput(Problem("Say which namespace the template is for.", "namespace"))
    entry.namespace = namespace
    key: Json = {"cluster_id": entry.cluster_id, "namespace": namespace, "name": name}
    earlier = JobTemplate.objects.filter(**key).first() if actor.access.can_submit(namespace) else None
    owner = earlier.owner if earlier else actor.user.username
    if reason := actor.access.why_not_act(namespace, owner):
        raise forbidden(
            Problem(f"{owner} has a template of this name. {reason}" if earlier else reason, "template")
        )
    JobTemplate.objects.update_or_create(**key, defaults={"owner": owner, "source": _as_text(source)})
    said = f"{'Replaced' if earlier else 'Saved'} the template {name} in {namespace}."
    return Result(Outcome.DONE, said, HTTPStatus.OK if earlier else HTTPStatus.CREATED)


def _as_text(source: Source) -> str:
    if isinstance(source, dict):
        return manifests.dump(source)
    return manifests.decode(source) if isinstance(source, bytes) else source
