"""The jobs in what someone sent."""

from collections.abc import Iterator
from typing import Any

from jobs.describe.description import is_description
from jobs.describe.importers.vertex import is_custom_job
from jobs.formats import manifests
from jobs.formats.manifests import Document
from jobs.formats.objects import Json, dig, text
from jobs.formats.problems import BadInput, Problem
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.schedules.kinds import SCHEDULE_KINDS

MAX_DOCUMENTS = 100

Source = str | bytes | Json


def documents_in(source: Source) -> list[Document]:
    """With each List opened."""
    if isinstance(source, dict):
        return [Document(source)]
    loaded = manifests.load(manifests.decode(source) if isinstance(source, bytes) else source)
    found: list[Document] = []
    for document in (item for each in loaded for item in _opened(each)):
        found.append(document)
        if len(found) > MAX_DOCUMENTS:
            raise BadInput(Problem(f"A file can hold at most {MAX_DOCUMENTS} objects."))
    if not found:
        raise BadInput(Problem("The manifest is empty."))
    return found


def jobs_in(source: Source) -> tuple[list[Document], list[str]]:
    """The jobs, and a sentence for each object of another kind. Raises BadInput."""
    jobs, others = list[Document](), list[Document]()
    for document in documents_in(source):
        _check_shape(document)
        (jobs if is_description(document.value) or key_of(document.value) in JOB_KINDS else others).append(
            document
        )
    if not jobs:
        known = ", ".join(dict.fromkeys(kind.kind for kind in JOB_KINDS.values()))
        why = f"is not a kind of job that Runyard creates. It knows {known}."
        raise BadInput(*(each.problem(f"{_kind(each.value)} {why}", "kind") for each in others[:20]))
    why = "is left out, because Runyard creates only jobs. Apply it with kubectl."
    return jobs, [
        f"{_kind(each.value)} “{text(each.value, 'metadata', 'name')[:253]}” {why}" for each in others
    ]


def template_in(schedule: Document) -> Document:
    """The job that it runs, with the lines that it has in the schedule. Raises BadInput."""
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


def _opened(document: Document) -> Iterator[Document]:
    items = dig(document.value, "items")
    if text(document.value, "kind").endswith("List") and isinstance(items, list):
        yield from (document.part(("items", index)) for index in range(len(items)))
    else:
        yield document


def _check_shape(document: Document) -> None:
    if is_custom_job(document.value):
        raise BadInput(Problem("This is a Vertex AI CustomJob. Import it to turn it into a job."))
    for name in () if is_description(document.value) else ("apiVersion", "kind"):
        if not text(document.value, name):
            message = "This is missing. A manifest is a map with apiVersion, kind, metadata and spec."
            raise BadInput(Problem(message, name, min(document.lines.values(), default=None)))


def _kind(obj: Any) -> str:
    return f"{obj['kind']} of {obj['apiVersion']}"[:200]
