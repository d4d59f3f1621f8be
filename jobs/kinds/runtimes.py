"""The runtimes that hold a TrainJob's pod templates."""

from dataclasses import dataclass

from jobs.formats.objects import Json, label, mapping
from jobs.kinds.facts import ApiKind, Facts, identity

GROUP = "trainer.kubeflow.org"
CLUSTER_RUNTIME = ApiKind(GROUP, "ClusterTrainingRuntime", ("v1alpha1",))
RUNTIME = ApiKind(GROUP, "TrainingRuntime", ("v1alpha1",))

# Our copy of a job keeps its runtime's spec under this key, so that history survives a change of the runtime.
RUNTIME_KEY = "runyard/runtime"


@dataclass(frozen=True)
class RuntimeName:
    namespace: str  # Empty for one of the whole cluster.
    name: str

    @property
    def kind(self) -> ApiKind:
        return RUNTIME if self.namespace else CLUSTER_RUNTIME


@dataclass(frozen=True, kw_only=True)
class RuntimeFacts(Facts):
    framework: str
    spec: Json


def read_runtime(obj: Json) -> RuntimeFacts:
    return RuntimeFacts(
        **identity(obj), framework=label(obj, f"{GROUP}/framework"), spec=mapping(obj, "spec")
    )


def without_runtime(job: Json) -> Json:
    return {key: value for key, value in job.items() if key != RUNTIME_KEY}
