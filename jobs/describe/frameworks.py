"""Each framework's rules, and the kinds that can run it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from jobs.describe.description import Framework
from jobs.kinds import kubedl, kubeflow
from jobs.kinds.base import JobKind
from jobs.kinds.batch import JOB
from jobs.kinds.jobset import JOB_SET
from jobs.kinds.trainer import NODE, TRAIN_JOB
from jobs.kinds.volcano import VOLCANO_JOB


@dataclass(frozen=True)
class Count:
    least: int = 0
    most: int | None = None
    usual: int = 1  # What the form starts with.

    def __str__(self) -> str:
        if self.most is None:
            return f"at least {self.least}"
        return f"exactly {self.most}" if self.least == self.most else f"{self.least} or {self.most}"


@dataclass(frozen=True)
class Target:
    """A way to run a framework."""

    kind: JobKind
    container: str
    titles: Mapping[str, str]  # What the kind calls each role.
    leader: str = ""  # Without this role the pods are not told of each other, so a worker takes it.
    options: Mapping[str, tuple[tuple[str, ...], Callable[[int], Any]]] = field(default_factory=dict)
    runtime_framework: str = ""  # As runtimes are labelled.
    needs_dmlc: bool = False  # Its controller does not tell MXNet's processes of each other.
    sidecars: bool = False


@dataclass(frozen=True)
class Rules:
    label: str
    roles: Mapping[str, Count]
    targets: tuple[Target, ...]  # Best first.
    options: tuple[str, ...] = ()


ROLE_LABELS = {
    "master": "Master",
    "chief": "Chief",
    "launcher": "Launcher",
    "scheduler": "Scheduler",
    "worker": "Worker",
    "ps": "Parameter server",
    "server": "Server",
    "evaluator": "Evaluator",
}
_ONE, _ONE_OR_NONE, _SOME, _ANY = Count(1, 1), Count(0, 1), Count(1), Count()


def _titled(*titles: str) -> dict[str, str]:
    return {title.lower(): title for title in titles}


_LED = _titled("Master", "Worker")
_MPI = _titled("Launcher", "Worker")
_NODES = dict.fromkeys(("master", "worker"), NODE)
_SLOTS = {"slots_per_worker": (("spec", "slotsPerWorker"), int)}
_MXNET_AS_TF = {"scheduler": "Chief", "server": "PS", "worker": "Worker"}
_WORKERS = _titled("worker")

FRAMEWORKS = {
    Framework.PYTORCH: Rules(
        "PyTorch",
        {"master": _ONE_OR_NONE, "worker": _ANY},
        (
            Target(
                kubeflow.PYTORCH_JOB,
                "pytorch",
                _LED,
                leader="master",
                options={"processes_per_node": (("spec", "nprocPerNode"), str)},
            ),
            Target(
                TRAIN_JOB,
                NODE,
                _NODES,
                options={"processes_per_node": (("spec", "trainer", "numProcPerNode"), int)},
                runtime_framework="torch",
            ),
            Target(kubedl.KINDS["PyTorchJob"], "pytorch", _LED, leader="master"),
        ),
        ("processes_per_node",),
    ),
    Framework.TENSORFLOW: Rules(
        "TensorFlow",
        {"chief": _ONE_OR_NONE, "worker": _ANY, "ps": Count(usual=0), "evaluator": Count(0, 1, usual=0)},
        (
            Target(
                kubeflow.TF_JOB, "tensorflow", _titled("Chief", "Worker", "PS", "Evaluator"), sidecars=True
            ),
            Target(kubedl.KINDS["TFJob"], "tensorflow", _titled("Chief", "Worker", "PS")),
        ),
        ("tensorboard",),
    ),
    Framework.MPI: Rules(
        "MPI",
        {"launcher": _ONE, "worker": _SOME},
        (
            Target(kubeflow.MPI_JOB, "mpi", _MPI, options=_SLOTS),
            Target(kubedl.KINDS["MPIJob"], "mpi", _MPI, options=_SLOTS),
        ),
        ("slots_per_worker",),
    ),
    Framework.MXNET: Rules(
        "MXNet",
        {"scheduler": _ONE_OR_NONE, "worker": _SOME, "server": _ANY},
        (
            Target(kubeflow.MX_JOB, "mxnet", _titled("Scheduler", "Server", "Worker")),
            Target(JOB_SET, "mxnet", _titled("scheduler", "server", "worker"), needs_dmlc=True),
            Target(kubeflow.TF_JOB, "tensorflow", _MXNET_AS_TF, needs_dmlc=True),
            Target(kubedl.KINDS["TFJob"], "tensorflow", _MXNET_AS_TF, needs_dmlc=True),
        ),
    ),
    Framework.XGBOOST: Rules(
        "XGBoost",
        {"master": _ONE, "worker": _ANY},
        (
            Target(kubeflow.XGBOOST_JOB, "xgboost", _LED),
            Target(TRAIN_JOB, NODE, _NODES, runtime_framework="xgboost"),
            Target(kubedl.KINDS["XGBoostJob"], "xgboostjob", _LED),
        ),
    ),
    Framework.JAX: Rules(
        "JAX",
        {"worker": _SOME},
        (
            Target(kubeflow.JAX_JOB, "jax", _titled("Worker")),
            Target(TRAIN_JOB, NODE, _NODES, runtime_framework="jax"),
        ),
    ),
    Framework.PADDLE: Rules(
        "Paddle", {"master": _ANY, "worker": _SOME}, (Target(kubeflow.PADDLE_JOB, "paddle", _LED),)
    ),
    Framework.JOB: Rules(
        "Plain job",
        {"worker": _SOME},
        tuple(Target(kind, "main", _WORKERS) for kind in (JOB, JOB_SET, VOLCANO_JOB)),
    ),
}
