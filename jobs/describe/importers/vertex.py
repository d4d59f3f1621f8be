"""A Vertex AI CustomJob, with keys in either spelling."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from jobs.describe.description import Description, RoleSpec
from jobs.describe.importers.base import Imported, kubernetes_name
from jobs.describe.importers.machines import gke_accelerator, machine
from jobs.formats.manifests import Document
from jobs.formats.objects import Json, Path, mapping, spell
from jobs.formats.problems import BadInput
from jobs.formats.typed import Seconds, validated
from jobs.limits.nodes import Nodes
from jobs.limits.policy import Strategy

DEFAULT_TIMEOUT = "7d"
DEFAULT_MAX_WAIT = "24h"
_STRATEGIES = {"SPOT": Strategy.SPOT, "LOW_COST": Strategy.SPOT, "FLEX_START": Strategy.FLEX_START}
_OUTPUT_ONLY = (
    "name",
    "state",
    "createTime",
    "startTime",
    "endTime",
    "updateTime",
    "error",
    "satisfiesPzs",
    "satisfiesPzi",
)

Word = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


class _Message(BaseModel):
    model_config = ConfigDict(extra="allow", alias_generator=to_camel, populate_by_name=True)


class _Variable(_Message):
    name: str
    value: Word = ""


class _Program(_Message):
    args: list[Word] = []
    env: list[_Variable] = []


class _Container(_Program):
    image_uri: str
    command: list[Word] = []


class _Package(_Program):
    executor_image_uri: str
    python_module: str


class _Machine(_Message):
    machine_type: str
    accelerator_type: str = ""
    accelerator_count: int = 0


class _Pool(_Message):
    machine_spec: _Machine | None = None
    replica_count: int | None = None
    container_spec: _Container | None = None
    python_package_spec: _Package | None = None


class _Scheduling(_Message):
    strategy: Literal["STRATEGY_UNSPECIFIED", "STANDARD", "ON_DEMAND", "SPOT", "LOW_COST", "FLEX_START"] = (
        "STANDARD"
    )
    timeout: Seconds | None = None
    max_wait_duration: Seconds | None = None
    restart_job_on_worker_restart: bool = False
    disable_retries: bool = False


class _Spec(_Message):
    worker_pool_specs: list[_Pool] = Field(min_length=1, max_length=4)
    scheduling: _Scheduling = _Scheduling()


def is_custom_job(value: Any) -> bool:
    return any(map(_holds_pools, (value, _unwrapped(value)[1])))


def convert(document: Document, nodes: Nodes) -> Imported:
    return _Conversion(document, nodes).imported()


def _holds_pools(value: Any) -> bool:
    return bool({"workerPoolSpecs", "worker_pool_specs"} & mapping(value).keys())


def _unwrapped(value: Any) -> tuple[Path, Json, Json]:
    """The path of the job's spec, the spec and the job. gcloud's config file is the spec alone."""
    path: Path = ()
    job: Json = {}
    for keys in (("customJob", "custom_job"), ("jobSpec", "job_spec")):
        if key := next((key for key in keys if key in mapping(value)), None):
            path, job, value = (*path, key), {k: v for k, v in value.items() if k != key}, value[key]
    return path, mapping(value), job


class _Conversion:
    def __init__(self, document: Document, nodes: Nodes) -> None:
        self._document, self._nodes = document, nodes
        self._path, spec, job = _unwrapped(document.value)
        self._job = {to_camel(key) if "_" in key else key: value for key, value in job.items()}
        self._snake = "worker_pool_specs" in spec
        self._spec = validated(_Spec, spec, lambda why, at: document.problem(why, (*self._path, *at)))
        self._dropped: list[str] = []
        self._notes: list[str] = []

    def imported(self) -> Imported:
        name = kubernetes_name(str(self._job.pop("displayName", None) or ""), self._notes)
        labels = self._labels()
        self._dropped += [key for key in self._job if key not in _OUTPUT_ONLY]
        self._drop_extras(self._spec, self._path)
        pools = {
            index: role for index in range(len(self._spec.worker_pool_specs)) if (role := self._pool(index))
        }
        if 0 not in pools:
            raise self._bad("The first pool is the primary, and cannot be empty.", "workerPoolSpecs")
        framework, names = self._framework(pools)
        roles = {names[index]: role | {"pod_labels": labels} for index, role in pools.items()}
        self._notes.append(
            "CPU and memory are those of the whole machine. Lower them unless your nodes are larger."
        )
        data = {"framework": framework, "name": name, "roles": roles, "scheduling": self._scheduling()}
        if len(images := {role["image"] for role in roles.values()}) == 1:
            data |= {
                "image": images.pop(),
                "roles": {name: role | {"image": ""} for name, role in roles.items()},
            }
        return Imported(validated(Description, data), self._dropped, list(dict.fromkeys(self._notes)))

    def _labels(self) -> Json:
        kept: Json = {}
        for key, value in mapping(self._job.pop("labels", {})).items():
            try:
                kept |= validated(RoleSpec, {"pod_labels": {key: str(value)}}).pod_labels
            except BadInput:
                self._dropped.append(f"labels.{key}: Kubernetes does not allow it as a label")
        return kept

    def _pool(self, index: int) -> Json | None:
        pool, at = self._spec.worker_pool_specs[index], ("workerPoolSpecs", index)
        program = pool.container_spec or pool.python_package_spec
        if not pool.model_fields_set or pool.replica_count == 0:
            return None
        if not (pool.machine_spec and program) or (pool.container_spec and pool.python_package_spec):
            raise self._bad(
                "A pool needs a machineSpec, and either a containerSpec or a pythonPackageSpec.", *at
            )
        role: Json = {
            "replicas": pool.replica_count or 1,
            "args": program.args,
            "env": {v.name: v.value for v in program.env},
        }
        if isinstance(program, _Container):
            role |= {"image": program.image_uri, "command": program.command}
        else:
            role |= {"image": program.executor_image_uri, "command": ["python", "-m", program.python_module]}
            self._notes.append(
                f"Nothing installs the Python packages, so the image must hold {program.python_module}."
            )
        if "reductionserver" in role["image"]:
            self._dropped.append(f"{spell(self._spelt(*at))}: Reduction Server runs only on Vertex AI")
            return None
        self._drop_extras(pool, self._spelt(*at))
        if "$(" in str(role):
            self._notes.append(
                "A $(NAME) in a command or a variable is kept as text, where Vertex AI would expand it."
            )
        return role | self._machine(pool.machine_spec, (*at, "machineSpec"))

    def _machine(self, spec: _Machine, at: Path) -> Json:
        model = "" if spec.accelerator_type.endswith("UNSPECIFIED") else spec.accelerator_type
        if model and not model.startswith("NVIDIA_"):
            raise self._bad(
                f"{model} is not an NVIDIA GPU, and only those can be imported.", *at, "acceleratorType"
            )
        if not (size := machine(spec.machine_type)):
            raise self._bad(
                f"The size of “{spec.machine_type}” is not known. Try one like n1-standard-8.",
                *at,
                "machineType",
            )
        role: Json = {"cpu": size.cpus, "memory": size.memory, "gpus": spec.accelerator_count or size.gpus}
        if model and not role["gpus"]:
            raise self._bad("Say how many GPUs each replica has.", *at, "acceleratorCount")
        if model and self._nodes.gpu_label:
            role["node_selector"] = {self._nodes.gpu_label: gke_accelerator(model)}
        elif model:
            self._dropped.append(
                f"{spell(self._spelt(*at))}: the model {model}, since no node label is set up for it"
            )
        return role

    def _framework(self, pools: dict[int, Json]) -> tuple[str, tuple[str, ...]]:
        if list(pools) == [0]:
            return "job", ("worker",)
        if pools[0]["replicas"] != 1:
            raise self._bad(
                "The first pool is the primary, and has one replica.", "workerPoolSpecs", 0, "replicaCount"
            )
        is_tensorflow = max(pools) > 1 or re.search(r"tensorflow|\btf\d?\b", pools[0]["image"])
        self._notes.append(
            f"It names no framework, and looks like {'TensorFlow' if is_tensorflow else 'PyTorch'}."
        )
        return (
            ("tensorflow", ("chief", "worker", "ps", "evaluator"))
            if is_tensorflow
            else ("pytorch", ("master", "worker"))
        )

    def _scheduling(self) -> Json:
        asked = self._spec.scheduling
        self._drop_extras(asked, self._spelt("scheduling"))
        strategy = _STRATEGIES.get(asked.strategy, Strategy.STANDARD)
        limits = asked.model_dump(include={"restart_job_on_worker_restart", "disable_retries"})
        limits["timeout"] = f"{asked.timeout}s" if asked.timeout else DEFAULT_TIMEOUT
        if not asked.timeout:
            self._notes.append("It has Vertex AI's default time limit of 7 days.")
        if strategy is Strategy.FLEX_START and asked.max_wait_duration is None:
            limits["max_wait_duration"] = DEFAULT_MAX_WAIT
            self._notes.append("It has Vertex AI's default longest wait of 24 hours.")
        elif strategy is Strategy.FLEX_START:
            limits["max_wait_duration"] = f"{asked.max_wait_duration}s"
        elif asked.max_wait_duration is not None:
            self._dropped.append("maxWaitDuration: Vertex AI applies it only to FLEX_START")
        if strategy is not Strategy.STANDARD or self._nodes.strategies:
            limits["strategy"] = strategy
        elif "strategy" in asked.model_fields_set:
            self._dropped.append("strategy: this cluster has no spot nodes set up to keep it from")
        return limits

    def _drop_extras(self, message: _Message, path: Path) -> None:
        self._dropped += [spell((*path, key)) for key in message.model_extra or ()]
        if isinstance(message, _Pool):
            for name, inner in message:
                if isinstance(inner, _Message):
                    self._drop_extras(inner, (*path, name if self._snake else to_camel(name)))

    def _spelt(self, *at: str | int) -> Path:
        def respell(step: str | int) -> str | int:
            return re.sub("(?=[A-Z])", "_", step).lower() if self._snake and isinstance(step, str) else step

        return (*self._path, *map(respell, at))

    def _bad(self, message: str, *at: str | int) -> BadInput:
        return BadInput(self._document.problem(message, self._spelt(*at)))
