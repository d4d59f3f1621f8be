"""What REST answers about jobs that were sent, whether or not they were created."""

from collections.abc import Callable
from typing import Any

from jobs.actions import Submission
from jobs.actions.drafts import Draft
from jobs.kinds.resources import gpus_in
from jobs.models import Job

Describe = Callable[[Job], dict[str, Any]]


def subject_of(submission: Submission, describe: Describe) -> dict[str, Any]:
    """One job is the answer itself. Several are its `results`."""
    found = [_one(draft, describe) for draft in submission.drafts]
    return (found[0] if len(found) == 1 else {"results": found}) | {"warnings": submission.warnings}


def _one(draft: Draft, describe: Describe) -> dict[str, Any]:
    said = {"outcome": draft.result.outcome, "detail": draft.result.message} if draft.result else {}
    if draft.row:
        return {**describe(draft.row), **said}
    total = draft.kind.requests(draft.job) if draft.is_built else {}
    return {
        "uid": draft.accepted["metadata"]["uid"] if draft.result and draft.result.accepted else None,
        "namespace": draft.named("namespace"),
        "name": draft.named("name"),
        "manifest": draft.accepted or draft.manifest,
        "totals": {
            "gpus": gpus_in(total),
            "cpu": float(total.get("cpu", 0)),
            "memory": int(total.get("memory", 0)),
        },
        **said,
    }
