"""Copies of a manifest that are fit to store, to show and to submit."""

import copy
from typing import Any

from jobs.formats.objects import Json, mapping
from jobs.kinds.base import SUSPENDED_FIELD, JobKind

MASK = "••••••"

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SERVER_METADATA = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "ownerReferences",
    "finalizers",
    "selfLink",
]


def for_storage(obj: Json) -> Json:
    """Without kubectl's annotation, which repeats the whole spec, secrets included, as one string."""
    metadata = {key: value for key, value in mapping(obj, "metadata").items() if key != "managedFields"}
    if _LAST_APPLIED in mapping(metadata, "annotations"):
        metadata["annotations"] = {k: v for k, v in metadata["annotations"].items() if k != _LAST_APPLIED}
    return {**obj, "metadata": metadata}


def for_submission(kind: JobKind, job: Json) -> Json:
    """Without what only the server may set, so that the output of `kubectl get` can be submitted."""
    job = copy.deepcopy(for_storage(job))
    job.pop("status", None)
    for key in _SERVER_METADATA:
        job["metadata"].pop(key, None)
    mapping(job, *SUSPENDED_FIELD[:-1]).pop(SUSPENDED_FIELD[-1], None)
    kind.strip_generated(job)
    return job


def masked(value: Any, in_env: bool = False) -> Any:
    """With every literal environment value hidden, wherever the kind keeps its containers."""
    if isinstance(value, list):
        return [masked(item, in_env) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: MASK if (in_env and key == "value") or key == _LAST_APPLIED else masked(item, key == "env")
        for key, item in value.items()
    }
