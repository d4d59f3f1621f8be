"""What a cluster accepts in a job, though it will not run as meant."""

import re
from collections.abc import Iterator

from jobs.formats.objects import Json, Path, text, walk
from jobs.formats.quantities import typed_memory
from jobs.kinds.base import JobKind


def name(kind: JobKind, job: Json) -> str:
    """The names of its pods and services are made from it."""
    named, longest = text(job, "metadata", "name"), kind.longest_name(job)
    if len(named) > longest:
        return f"This can be at most {longest} characters, or the {kind.label} cannot name its pods."
    if kind.names_hosts and not re.fullmatch("[a-z][-a-z0-9]*", named):
        return (
            f"The name of a {kind.label} must start with a letter, and have only a to z, digits and hyphens."
        )
    return ""


def sizes(job: Json) -> Iterator[tuple[Path, str]]:
    for path, value in walk(job.get("spec"), ("spec",)):
        is_memory = path[-2:] in (("requests", "memory"), ("limits", "memory"))
        if is_memory and re.fullmatch(r"[1-9]\d{0,5}m?", str(value)):
            try:
                typed_memory(value)
            except ValueError as error:
                yield path, str(error)
