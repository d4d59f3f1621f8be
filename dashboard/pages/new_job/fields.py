"""The form's inputs, each named by its path in a description."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from dashboard.pages.new_job import timing
from dashboard.pages.new_job.codecs import ARGUMENTS, COMMAND, PAIRS, SECRETS, SWITCH, TEXT, VOLUMES, Codec
from jobs.describe.description import Description, Framework
from jobs.describe.frameworks import FRAMEWORKS, ROLE_LABELS
from jobs.describe.offer import Offer
from jobs.describe.rules import roles_of
from jobs.formats.objects import Json, dig, put
from jobs.formats.problems import BadInput, Problem
from jobs.queues.facts import System
from jobs.queues.gangs import COSCHEDULING, Gang

Values = Mapping[str, str]


@dataclass(frozen=True)
class Input:
    label: str
    example: str = ""
    codec: Codec = TEXT
    help: str = ""

    @property
    def has_lines(self) -> bool:
        return self.codec not in (TEXT, SWITCH)


_SIZE = {"cpu": Input("CPU", "e.g. 4"), "memory": Input("Memory", "e.g. 8Gi")}
ROLE_COLUMNS = {"replicas": Input("Replicas", "0"), "gpus": Input("GPUs", "0"), **_SIZE}
ROLE_DETAILS = {
    "image": Input("Image", "The job's"),
    "command": Input("Command", "The job's", COMMAND),
    "args": Input("Arguments", "", ARGUMENTS),
    "env": Input("Environment", "NAME=value", PAIRS),
    "resources": Input("Other resources", "amd.com/gpu=2", PAIRS),
    "node_selector": Input("Node selector", "label=value", PAIRS),
    "pod_labels": Input("Pod labels", "project=baseline", PAIRS),
    "pod_annotations": Input("Pod annotations", "key=value", PAIRS),
}
INPUTS = {
    "framework": Input("Framework"),
    "run_as": Input("Run as"),
    "name": Input("Name", "Made up if empty"),
    "namespace": Input("Namespace"),
    "image": Input("Image", "e.g. pytorch/pytorch:latest"),
    "command": Input("Command", "e.g. python train.py", COMMAND),
    "runtime": Input("Runtime", "The framework's usual one"),
    "processes_per_node": Input("Processes per node", "One for each GPU"),
    "slots_per_worker": Input("Slots per worker", "One for each GPU"),
    "tensorboard.on": Input("Run TensorBoard beside the chief", codec=SWITCH),
    "tensorboard.log_dir": Input(
        "Log directory", "/logs", help="Lost when the job ends, unless it is on a volume."
    ),
    "tensorboard.image": Input("Image", "The job's"),
    **{f"tensorboard.{name}": each for name, each in _SIZE.items()},
    "queue": Input("Queue", "None"),
    "priority_class": Input("Priority in the queue"),
    "pod_priority_class": Input("Pod priority"),
    "gang.on": Input("Start all pods together, or none", codec=SWITCH),
    "gang.timeout": Input("Longest gathering", "Its scheduler's own"),
    "gang.style": Input("When that passes"),
    "paused": Input("Start paused", codec=SWITCH),
    "env": Input("Environment", "NAME=value", PAIRS, "One on each line, as in a .env file."),
    "secret_env": Input("From Secrets", "HF_TOKEN=secret-name/key", SECRETS),
    "volumes": Input("Volume claims", "datasets:/data:ro", VOLUMES),
    "shared_memory": Input(
        "Shared memory", "e.g. 8Gi", help="For data loaders. It counts as the pod's memory."
    ),
    "node_selector": Input("Node selector", "label=value", PAIRS),
    "scheduling.timeout": Input(
        "Time limit",
        "None. Such as 1h30m",
        help="How long it may run. For a plain or MPI job, waiting for a node counts too.",
    ),
    "scheduling.max_wait_duration": Input(
        "Longest wait", "For ever. Such as 24h", help="How long it may wait to start."
    ),
    "scheduling.on_failure": Input("If a pod fails"),
    "scheduling.strategy": Input("Capacity"),
    **{
        f"roles.{role}.{name}": each
        for role in ROLE_LABELS
        for name, each in (ROLE_COLUMNS | ROLE_DETAILS).items()
    },
}
_OPTIONS = {option for rules in FRAMEWORKS.values() for option in rules.options}
_SCHEDULER_PARTS: dict[str, set[str]] = {
    System.KUEUE: {"priority_class", "gang.built_in"},
    System.YUNIKORN: {"gang.timeout", "gang.style"},
    COSCHEDULING: {"gang.timeout"},
}
_OPTIONAL = {"runtime", *(part for parts in _SCHEDULER_PARTS.values() for part in parts)}
_SWITCHED = ("tensorboard", "gang")
_ON_FAILURE = ("disable_retries", "restart_job_on_worker_restart")  # The first overrides the second.


def parts_for(values: Values, offer: Offer) -> set[str]:
    """The parts of the form that this framework has. The others stay filled in, but out of sight."""
    if (framework := values.get("framework", "")) not in FRAMEWORKS:
        return set()
    rules, targets = FRAMEWORKS[Framework(framework)], offer.targets(Framework(framework))
    parts = {*(f"roles.{role}" for role in rules.roles), *rules.options}
    parts |= {f"kind.{target.kind.key}" for target in targets}
    scheduler = offer.scheduler(
        Description(framework=Framework(framework), queue=values.get("queue", "").strip()[:253], gang=Gang())
    )
    parts |= _SCHEDULER_PARTS.get(scheduler, set())
    chosen = [target for target in targets if target.kind.label == values.get("run_as")] or targets
    return parts | ({"runtime"} if chosen and chosen[0].runtime_framework else set())


def read(values: Values, offer: Offer) -> Json:
    """A description, not yet validated. Raises BadInput."""
    parts, data, problems = parts_for(values, offer), Json(), []
    for name, each in INPUTS.items():
        path = tuple(name.split("."))
        part = ".".join(path[:2]) if path[0] in ("roles", "gang") else path[0]
        shown = part in parts or not (path[0] == "roles" or part in _OPTIONS | _OPTIONAL)
        try:
            if shown and (value := each.codec.read(values.get(name, "").replace("\r\n", "\n"))):
                put(data, path, value)
        except ValueError as error:
            problems.append(Problem(str(error), name))
    if problems:
        raise BadInput(*problems)
    for part in parts:
        if part.startswith("roles.") and dig(data, *part.split("."), "replicas") is None:
            put(data, (*part.split("."), "replicas"), 0)
    for name in _SWITCHED:
        if not data.get(name, {}).pop("on", False):
            data.pop(name, None)
    if switch := data.get("scheduling", {}).pop("on_failure", ""):
        data["scheduling"][switch] = True
    return data


def values_of(asked: Description) -> dict[str, str]:
    data = asked.plain()
    values = usual_counts() | {
        name: each.codec.show(value)
        for name, each in INPUTS.items()
        if (value := dig(data, *name.split("."))) is not None
    }
    counts = dict.fromkeys(FRAMEWORKS[asked.framework].roles, 0) | {
        n: r.replicas for n, r in roles_of(asked).items()
    }
    return values | {
        **{f"roles.{role}.replicas": str(count) for role, count in counts.items()},
        **{f"{name}.on": SWITCH.show(getattr(asked, name)) for name in _SWITCHED},
        "scheduling.on_failure": next((name for name in _ON_FAILURE if getattr(asked.scheduling, name)), ""),
    }


def usual_counts() -> dict[str, str]:
    counts = {
        role: count.usual for rules in reversed(FRAMEWORKS.values()) for role, count in rules.roles.items()
    }
    return {f"roles.{role}.replicas": str(count) for role, count in counts.items()}


def at_input(problem: Problem) -> tuple[Problem, str]:
    """With the input that it is about as its field, and that input's label."""
    inputs = (name for name in INPUTS if f"{problem.field}.".replace("[", ".").startswith(f"{name}."))
    if not (name := next(inputs, "")):
        return problem, timing.LABELS.get(problem.field, "")
    group, _, rest = name.partition(".")
    owner = (
        ROLE_LABELS[rest.partition(".")[0]]
        if group == "roles"
        else "TensorBoard"
        if group == "tensorboard"
        else ""
    )
    return replace(problem, field=name), ", ".join(filter(None, (owner, INPUTS[name].label)))
