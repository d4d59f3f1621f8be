"""What the form, REST and the importers all produce."""

import re
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from jobs.formats.commands import split_command
from jobs.formats.quantities import parse_quantity
from jobs.formats.typed import Cores, Memory, Typed, matching
from jobs.limits.policy import NO_LIMITS, Scheduling
from jobs.queues.gangs import Gang

GPU = "nvidia.com/gpu"


class Framework(StrEnum):
    PYTORCH = "pytorch"
    TENSORFLOW = "tensorflow"
    MPI = "mpi"
    MXNET = "mxnet"
    XGBOOST = "xgboost"
    JAX = "jax"
    PADDLE = "paddle"
    JOB = "job"


def _split(value: Any) -> Any:
    return split_command(value) if isinstance(value, str) else value


def _switch(value: Any) -> Any:
    return ({} if value else None) if isinstance(value, bool) else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _other_resources(given: dict[str, Any]) -> dict[str, str]:
    for name, value in given.items():
        if name in ("cpu", "memory", GPU):
            raise ValueError(f"{name} has a field of its own")
        if not re.fullmatch(r".+/.+|ephemeral-storage|hugepages-.+", name):
            raise ValueError(f"“{name}” is not a resource such as ephemeral-storage or amd.com/gpu")
        if (amount := parse_quantity(value)) < 0 or amount != int(amount):
            raise ValueError(f"{name} must be a whole number")
    return {name: str(value) for name, value in given.items()}


def _distinct(roles: Any) -> Any:
    if isinstance(roles, dict) and len({_lower(name) for name in roles}) < len(roles):
        raise ValueError("A role is given twice")
    return roles


# A custom resource is stored unchecked, and a bad value in it shows only as pods that never appear.
_WORD = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
_DNS = r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?"
Key = Annotated[str, matching(rf"({_DNS}/)?{_WORD}", "a key such as team or example.com/team")]
LabelValue = Annotated[str, matching(rf"({_WORD})?", "a label's value: up to 63 letters, digits, -, _ and .")]
ObjectName = Annotated[str, matching(_DNS, "the name of an object: lower-case letters, digits, - and .")]
EnvName = Annotated[str, matching(r"[-.A-Za-z_][-.\w]*", "the name of a variable")]
Image = Annotated[
    str, AfterValidator(str.strip), matching(r"([A-Za-z0-9][-\w.:/@+]*)?", "the name of an image")
]
Directory = Annotated[str, matching(r"/[^:\x00-\x1f]+", "a path that starts with /")]
Command = Annotated[
    list[str], BeforeValidator(_split), Field(description="A command line, or its arguments.")
]
Count = Annotated[int, Field(ge=1, le=1024)]


class Requests(Typed):
    cpu: Cores | None = None
    memory: Memory | None = None


class RoleSpec(Requests):
    replicas: int = Field(default=1, ge=0, le=10_000)
    image: Image = ""
    command: Command = []
    args: list[str] = Field(default=[], description="For the command, or else for the image's entrypoint.")
    gpus: int = Field(default=0, ge=0, le=128, description="Of `nvidia.com/gpu`, in each pod.")
    resources: Annotated[dict[Key, Any], AfterValidator(_other_resources)] = Field(
        default={}, description="Any others."
    )
    env: dict[EnvName, str] = {}
    node_selector: dict[Key, LabelValue] = {}
    pod_labels: dict[Key, LabelValue] = {}
    pod_annotations: dict[Key, str] = {}


class SecretKey(Typed):
    secret: ObjectName
    key: Annotated[str, matching(r"[-.\w]+", "a key of a Secret")]


class Volume(Typed):
    claim: ObjectName
    path: Directory
    read_only: bool = False


class TensorBoard(Requests):
    image: Image = ""
    log_dir: Directory = "/logs"


class Description(Typed):
    framework: Annotated[Framework, BeforeValidator(_lower)]
    run_as: str = Field(
        default="", description="A kind, such as `TrainJob`. By default the best that there is."
    )
    name: str = Field(default="", description="Made up if empty.")
    namespace: str = ""
    image: Image = Field(default="", description="For roles that have none of their own, as is `command`.")
    command: Command = []
    roles: Annotated[dict[Annotated[str, BeforeValidator(_lower)], RoleSpec], BeforeValidator(_distinct)] = {}
    env: dict[EnvName, str] = {}
    secret_env: dict[EnvName, SecretKey] = {}
    volumes: list[Volume] = []
    shared_memory: Memory | None = None
    node_selector: dict[Key, LabelValue] = {}
    queue: str = ""
    priority_class: str = Field(default="", description="A WorkloadPriorityClass.")
    pod_priority_class: str = ""
    paused: bool = False
    gang: Annotated[Gang | None, BeforeValidator(_switch)] = Field(
        default=None, description="`true`, or its settings."
    )
    scheduling: Scheduling = NO_LIMITS
    processes_per_node: Count | None = Field(default=None, description="For PyTorch.")
    slots_per_worker: Count | None = Field(default=None, description="For MPI. By default one for each GPU.")
    tensorboard: TensorBoard | None = Field(default=None, description="For TensorFlow.")
    runtime: str = Field(default="", description="For a TrainJob.")

    def plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


def is_description(value: Any) -> bool:
    return isinstance(value, dict) and "framework" in value and "apiVersion" not in value
