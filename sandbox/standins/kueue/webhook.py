"""Suspends a queued job as it is created, and refuses the label changes that Kueue refuses."""

import base64
import time
from pathlib import Path

import orjson

from jobs.cluster import Client, ClusterError
from jobs.formats.objects import Json, label, mapping
from sandbox.pki import LOOPBACK
from sandbox.resources import KUEUE, PYTORCH_JOBS, WEBHOOKS, manifest, server_side_apply
from sandbox.standins.kueue.names import PRIORITY_LABEL, QUEUE_LABEL, QUEUED_KINDS, TIME_LIMIT_LABEL
from sandbox.standins.shapes import is_suspended, with_suspend


def install(client: Client, port: int, ca: Path) -> None:
    """Returns once the API server calls the webhook at this port."""
    hook = {
        "name": f"jobs.{KUEUE}",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {
            "url": f"https://{LOOPBACK}:{port}/admit",
            "caBundle": base64.b64encode(ca.read_bytes()).decode(),
        },
        "objectSelector": {"matchExpressions": [{"key": QUEUE_LABEL, "operator": "Exists"}]},
        "rules": [
            {
                "operations": ["CREATE", "UPDATE"],
                "apiGroups": [resource.group],
                "apiVersions": [resource.version],
                "resources": [resource.plural],
            }
            for resource in QUEUED_KINDS
        ],
    }
    server_side_apply(client, WEBHOOKS, manifest(WEBHOOKS, "kueue", webhooks=[hook]))
    while not _is_called(client):
        time.sleep(0.05)


def _is_called(client: Client) -> bool:
    metadata = {"generateName": "probe-", "labels": {QUEUE_LABEL: "probe"}}
    probe = manifest(PYTORCH_JOBS, "", "default", metadata=metadata)
    try:
        return is_suspended(client.create(PYTORCH_JOBS, probe, dry_run=True).object)
    except ClusterError as error:
        if error.status != 500:  # It still calls the port of the last start.
            raise
        return False


def answer(review: Json) -> Json:
    request = review["request"]
    job, old = mapping(request, "object"), mapping(request, "oldObject")
    response: Json = {"uid": request["uid"], "allowed": True}
    if refusal := _refusal(job, old):
        response |= {"allowed": False, "status": {"code": 403, "reason": "Forbidden", "message": refusal}}
    elif not old:
        patch = [{"op": "add", "path": "/spec", "value": with_suspend(job, True)}]
        response |= {"patchType": "JSONPatch", "patch": base64.b64encode(orjson.dumps(patch)).decode()}
    return {"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}


def _refusal(job: Json, old: Json) -> str:
    limit = label(job, TIME_LIMIT_LABEL)
    if limit and not (limit.isdecimal() and int(limit) > 0):
        return _invalid(job, TIME_LIMIT_LABEL, "should be greater than 0")
    if not old:
        return ""
    fixed = [] if is_suspended(job) else [QUEUE_LABEL, TIME_LIMIT_LABEL]
    # One class can always be swapped for another. It can be added only while suspended, and never removed.
    if not label(job, PRIORITY_LABEL) or not (label(old, PRIORITY_LABEL) or is_suspended(job)):
        fixed.append(PRIORITY_LABEL)
    return next(
        (_invalid(job, key, "field is immutable") for key in fixed if label(job, key) != label(old, key)), ""
    )


def _invalid(job: Json, key: str, why: str) -> str:
    return f'metadata.labels[{key}]: Invalid value: "{label(job, key)}": {why}'
