"""Which model of GPU a job uses, as far as the job and its queue say."""

from collections.abc import Mapping, Sequence

from jobs.formats.objects import text
from jobs.kinds.base import Role
from jobs.kinds.resources import is_gpu, pod_requests

_MODEL_LABELS = (
    "nvidia.com/gpu.product",
    "cloud.google.com/gke-accelerator",
    "k8s.amazonaws.com/accelerator",
    "karpenter.k8s.aws/instance-gpu-name",
    "accelerator",
)


def gpu_type(roles: Sequence[Role], flavors: Mapping[str, list[str]]) -> str:
    """The flavor that its queue gave it, else the model that it selects, else the size of its slice."""
    named = {name for resource, names in flavors.items() if is_gpu(resource) for name in names}
    selected = (text(role.pod_spec, "nodeSelector", key) for role in roles for key in _MODEL_LABELS)
    named = named or set(filter(None, selected))
    named = named or {
        resource.rpartition("/")[2]
        for role in roles
        for resource in pod_requests(role.pod_spec)
        if "/mig-" in resource
    }
    return "+".join(sorted(named))[:253]
