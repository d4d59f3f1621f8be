"""Every kind that Runyard knows, by key."""

from jobs.formats.objects import Json, Owner, controller_of, group_of, text
from jobs.kinds import batch, jobset, kubedl, kubeflow, ray, trainer, volcano
from jobs.kinds.base import JobKind
from jobs.kinds.facts import kind_key

JOB_KINDS: dict[str, JobKind] = {
    kind.key: kind
    for kind in (
        batch.JOB,
        *kubeflow.KINDS,
        trainer.TRAIN_JOB,
        jobset.JOB_SET,
        ray.RAY_JOB,
        volcano.VOLCANO_JOB,
        *kubedl.KINDS.values(),
    )
}
# These stand between a job and its pods, and are never jobs themselves.
PART_KINDS = {ray.RAY_CLUSTER.key: ray.RAY_CLUSTER}
COMMAND_KINDS = (volcano.COMMAND,)


def key_of(obj: Json) -> str:
    return kind_key(group_of(text(obj, "apiVersion")), text(obj, "kind"))


def parent_job(obj: Json) -> Owner | None:
    """The job, or the part of one, that controls a pod or a child Job."""
    owner = controller_of(obj)
    key = owner and kind_key(owner.group, owner.kind)
    return owner if key in JOB_KINDS or key in PART_KINDS else None
