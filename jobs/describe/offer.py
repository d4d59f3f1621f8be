"""What one cluster can run, and which of that suits a description."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from jobs.describe.description import Description, Framework
from jobs.describe.frameworks import FRAMEWORKS, Target
from jobs.formats.problems import BadInput, Problem
from jobs.kinds.runtimes import RuntimeName
from jobs.limits.nodes import Nodes
from jobs.queues.facts import System

# Others, such as DeepSpeed's, may well run one of these frameworks.
_OWN_RUNTIMES = {target.runtime_framework for rules in FRAMEWORKS.values() for target in rules.targets} - {""}


@dataclass(frozen=True)
class Offer:
    api_versions: Mapping[str, str]  # By the key of each kind that is installed.
    has_queues: bool = False
    runtimes: Mapping[RuntimeName, str] = field(default_factory=dict)  # With its framework.
    nodes: Nodes = field(default_factory=Nodes)
    pod_queues: Mapping[str, str] = field(default_factory=dict)  # Volcano's and YuniKorn's, with the system.
    gang_schedulers: tuple[str, ...] = ()  # Best first.

    def scheduler(self, asked: Description) -> str:
        """Empty for the cluster's ordinary one, with no queue."""
        if asked.queue:
            return self.pod_queues.get(asked.queue, System.KUEUE if self.has_queues else "")
        return next(iter(self.gang_schedulers), "") if asked.gang else ""

    def targets(self, framework: Framework) -> list[Target]:
        return [
            target
            for target in FRAMEWORKS[framework].targets
            if target.kind.key in self.api_versions and (self.runtimes or not target.runtime_framework)
        ]

    def frameworks(self) -> list[Framework]:
        labelled = {"", *self.runtimes.values()}
        return [
            each for each in Framework if any(t.runtime_framework in labelled for t in self.targets(each))
        ]

    def is_queueable(self, target: Target) -> bool:
        return target.kind.is_queueable({"apiVersion": self.api_versions[target.kind.key]})

    def choose(self, asked: Description) -> Target:
        """Raises BadInput."""
        label, targets = FRAMEWORKS[asked.framework].label, self.targets(asked.framework)
        if not targets:
            kinds = " or ".join(target.kind.label for target in FRAMEWORKS[asked.framework].targets)
            raise BadInput(Problem(f"This cluster cannot run {label}. That takes {kinds}.", "framework"))
        named = [target for target in targets if asked.run_as.lower() in ("", target.kind.label.lower())]
        if not named:
            kinds = ", ".join(target.kind.label for target in targets)
            raise BadInput(Problem(f"Here {label} runs as one of: {kinds}.", "run_as"))

        def misfit(target: Target) -> tuple[bool, bool]:
            ignores_runtime = bool(asked.runtime) and not target.runtime_framework
            skips_queue = self.scheduler(asked) == System.KUEUE and not self.is_queueable(target)
            return ignores_runtime, skips_queue

        return min(named, key=misfit)

    def runtime(self, target: Target, asked: Description) -> RuntimeName:
        """The namespace's own comes before the cluster's."""
        usable = sorted(
            (each for each in self.runtimes if each.namespace in ("", asked.namespace)),
            key=lambda each: (not each.namespace, len(each.name), each.name),
        )
        for each in usable:
            framework, is_named = self.runtimes[each], each.name == asked.runtime
            if is_named and framework in _OWN_RUNTIMES - {target.runtime_framework}:
                raise BadInput(Problem(f"This runtime is for {framework}.", "runtime"))
            if is_named or (not asked.runtime and framework == target.runtime_framework):
                return each
        missing = f"“{asked.runtime}”" if asked.runtime else f"for {FRAMEWORKS[asked.framework].label}"
        names = ", ".join(sorted({each.name for each in usable})) or "none"
        raise BadInput(Problem(f"There is no runtime {missing}. Choose one of: {names}.", "runtime"))
