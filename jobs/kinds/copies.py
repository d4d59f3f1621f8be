"""Copies of a manifest that are fit to store, to show and to submit."""

import copy
from typing import Any

from jobs.formats.objects import Json, dig, mapping, text, walk
from jobs.kinds.base import OWNER_ANNOTATION, RECORD_PREFIX, JobKind
from jobs.kinds.runtimes import without_runtime

MASK = "••••••"

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SECRET_FIELDS = (_LAST_APPLIED, "runtimeEnvYAML", "redisPassword")
_OF_ONE_RUN = {
    "labels": ["kubedl.io/cron-name"],
    "annotations": [
        "batch.kubernetes.io/cronjob-scheduled-timestamp",
        "batch.kubernetes.io/job-tracking",
        "cronjob.kubernetes.io/instantiate",
    ],
}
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


def without_server_fields(obj: Json) -> Json:
    obj = copy.deepcopy(for_storage(obj))
    obj.pop("status", None)
    for key in _SERVER_METADATA:
        obj["metadata"].pop(key, None)
    return obj


def for_submission(kind: JobKind, job: Json) -> Json:
    """Without what only the server may set, so that the output of `kubectl get` can be submitted."""
    job = without_server_fields(without_runtime(job))
    annotations = mapping(job, "metadata", "annotations")
    for key in [key for key in annotations if key.startswith(RECORD_PREFIX)]:
        del annotations[key]
    kind.strip_generated(job)
    return job


def for_rerun(kind: JobKind, job: Json, name: str) -> Json:
    """A job of its own under a new name, and not suspended."""
    job = for_submission(kind, job)
    for part, keys in _OF_ONE_RUN.items():
        for key in keys:
            mapping(job, "metadata", part).pop(key, None)
    if kind.suspend_field:
        mapping(job, *kind.suspend_field[:-1]).pop(kind.suspend_field[-1], None)
    kind.renew(job, name)
    kept = {part: held for part in _OF_ONE_RUN if (held := mapping(job, "metadata", part))}
    metadata = {"name": name, "namespace": text(job, "metadata", "namespace"), **kept}
    return {
        "apiVersion": job["apiVersion"],
        "kind": job["kind"],
        "metadata": metadata,
        "spec": mapping(job, "spec"),
    }


def tidied(job: Json) -> Json:
    """Without its owner, and without the empty metadata that removing things has left."""
    mapping(job, "metadata", "annotations").pop(OWNER_ANNOTATION, None)
    for path, value in reversed(list(walk(job))):
        if "metadata" in path[-2:] and value in ({}, None):
            del dig(job, *path[:-1])[path[-1]]
    return job


def masked(value: Any, in_env: bool = False) -> Any:
    """With every literal environment value hidden, wherever the kind keeps its containers."""
    if isinstance(value, list):
        return [masked(item, in_env) for item in value]
    if not isinstance(value, dict):
        return MASK if in_env else value
    return {
        key: MASK
        if key in _SECRET_FIELDS
        else masked(item, key == "env" or (in_env and key not in ("name", "valueFrom")))
        for key, item in value.items()
    }
