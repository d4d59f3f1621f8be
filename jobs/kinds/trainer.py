"""Kubeflow Trainer's TrainJob: a runtime, and what the job changes in it."""

from collections.abc import Sequence
from dataclasses import replace

from jobs.formats.objects import Json, Path, dig, integer, label, mapping, mappings, nest, text, walk
from jobs.formats.problems import BadInput, Problem
from jobs.kinds.base import LABEL_LENGTH, Role
from jobs.kinds.jobset import JOB_SET, OfJobs, replicated_roles
from jobs.kinds.runtimes import GROUP, RUNTIME, RUNTIME_KEY, RuntimeName

NODE = "node"
_MANAGER = "runyard/submit"  # Trainer requires a prefix.
_PATCHED_JOBS = ("trainingRuntimeSpec", "template", "spec", "replicatedJobs")


class TrainJob(OfJobs):
    success = "Complete"
    counters = "jobsStatus"

    def runtime(self, job: Json) -> RuntimeName:
        own = text(job, "spec", "runtimeRef", "kind") == RUNTIME.kind
        return RuntimeName(
            text(job, "metadata", "namespace") if own else "", text(job, "spec", "runtimeRef", "name")
        )

    def roles(self, job: Json) -> list[Role]:
        trainer, policy = mapping(job, "spec", "trainer"), mapping(job, RUNTIME_KEY, "mlPolicy")
        nodes = max(0, integer(trainer, "numNodes", default=integer(policy, "numNodes", default=1)))
        roles = replicated_roles(job, (RUNTIME_KEY, "template", "spec")) or [
            Role(NODE, nodes, ("spec", "trainer"), {"spec": {"containers": [{"name": NODE}]}})
        ]
        launcher_works = dig(policy, "mpi", "runLauncherAsNode") is True

        def overridden(role: Role) -> Role:
            trains = label(mapping(job, *role.path[:-2]), f"{GROUP}/trainjob-ancestor-step") == "trainer"
            if role.name == NODE or (trains and "mpi" not in policy):
                count = max(nodes - 1, 1) if launcher_works else nodes
                return replace(role, replicas=count, template=_trained(role, trainer))
            return replace(role, template=_trained(role, trainer)) if trains and launcher_works else role

        return list(map(overridden, roles))

    def templates(self, job: Json) -> list[tuple[Path, Json]]:
        # Each release has moved the overrides, so take whatever has the shape of a pod spec.
        found = super().templates(job)
        for field in ("runtimePatches", "podTemplateOverrides"):
            within = walk(dig(job, "spec", field), ("spec", field))
            found += [(path, value) for path, value in within if mapping(value, "spec")]
        oldest = enumerate(mappings(job, "spec", "podSpecOverrides"))
        return found + [(("spec", "podSpecOverrides", index), {"spec": each}) for index, each in oldest]

    def longest_name(self, job: Json) -> int:
        suffixes = (f"-{role.name}-0-{role.replicas - 1}-xxxxx" for role in self.roles(job))
        return LABEL_LENGTH - max(map(len, suffixes))

    def strip_generated(self, job: Json) -> None:
        if patches := mappings(job, "spec", "runtimePatches"):
            job["spec"]["runtimePatches"] = [
                {key: value for key, value in patch.items() if key != "time"}
                for patch in patches
                if not text(patch, "manager").startswith("kueue.x-k8s.io")
            ]

    def deadline_field(self, job: Json) -> tuple[str, ...]:
        return ("spec", "activeDeadlineSeconds")

    def why_not_restart(self, job: Json) -> str:
        nodes = (role for role in self.roles(job) if role.name == NODE)
        if not self.restarts_as_one(job) and any(
            dig(job, *role.path[:-1], "backoffLimit") == 0 for role in nodes
        ):
            return "Its runtime fails the job as soon as a pod fails, so there is nothing left to restart."
        return ""

    def restarts_as_one(self, job: Json) -> bool:
        return JOB_SET.restarts_as_one(mapping(job, RUNTIME_KEY, "template"))

    def specs_to_place(self, job: Json) -> list[Json]:
        patches = job["spec"]["runtimePatches"] = mappings(job, "spec", "runtimePatches")
        for patch in patches:
            spec = dig(patch, *_PATCHED_JOBS, 0, "template", "spec", "template", "spec")
            if patch.get("manager") == _MANAGER and isinstance(spec, dict):
                return [spec]
        spec = {}
        patches.append(_patch({"spec": spec}))
        return [spec]

    def assemble(self, roles: Sequence[Role]) -> Json:
        if any(role.template != roles[0].template for role in roles):
            raise BadInput(Problem("A TrainJob's nodes are all alike, so its roles must be too.", "roles"))
        template = roles[0].template
        spec = dict(template["spec"])
        if "priorityClassName" in spec:
            raise BadInput(Problem("A TrainJob takes this from its runtime.", "pod_priority_class"))
        (container,) = spec.pop("containers")
        trainer = {key: container[key] for key in ("image", "command", "args", "env") if key in container}
        if "resources" in container:
            trainer["resourcesPerNode"] = container["resources"]
        if "volumeMounts" in container:
            spec["containers"] = [{"name": NODE, "volumeMounts": container["volumeMounts"]}]
        patched = (
            {"runtimePatches": [_patch(template | {"spec": spec})]} if spec or "metadata" in template else {}
        )
        return {"trainer": {"numNodes": sum(role.replicas for role in roles), **trainer}, **patched}


def _trained(role: Role, trainer: Json) -> Json:
    def changed(container: Json) -> Json:
        resources = {
            part: mapping(container, "resources", part) | mapping(trainer, "resourcesPerNode", part)
            for part in ("requests", "limits")
        }
        return container | {
            "image": text(trainer, "image") or text(container, "image"),
            "resources": resources,
        }

    containers = [
        changed(each) if each.get("name") == NODE else each for each in mappings(role.pod_spec, "containers")
    ]
    return role.template | {"spec": role.pod_spec | {"containers": containers}}


def _patch(template: Json) -> Json:
    jobs = [{"name": NODE, "template": {"spec": {"template": template}}}]
    return {"manager": _MANAGER, **nest(_PATCHED_JOBS, jobs)}


TRAIN_JOB = TrainJob(GROUP, "TrainJob", ("v1alpha1",))
