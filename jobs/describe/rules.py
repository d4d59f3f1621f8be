"""What a description must be for its framework, and for the kind that will run it."""

from collections import Counter
from collections.abc import Iterator

from jobs.describe.description import Description, RoleSpec
from jobs.describe.frameworks import FRAMEWORKS, Target
from jobs.describe.offer import Offer
from jobs.formats.problems import Problem
from jobs.queues.facts import System

_WORKING = {"master", "chief", "worker"}


def roles_of(asked: Description) -> dict[str, RoleSpec]:
    """Those that get pods, in the framework's order. One that is required may be left out."""
    counts = FRAMEWORKS[asked.framework].roles
    implied = {name: RoleSpec() for name, count in counts.items() if count.least}
    given = implied | (asked.roles or implied or {next(iter(counts)): RoleSpec()})
    return {name: given[name] for name in counts if name in given and given[name].replicas}


def led(roles: dict[str, RoleSpec], leader: str) -> dict[str, RoleSpec]:
    if not leader or leader in roles:
        return roles
    worker = roles["worker"]
    counts = {leader: 1, "worker": worker.replicas - 1}
    return {name: worker.model_copy(update={"replicas": count}) for name, count in counts.items() if count}


def problems(asked: Description, target: Target, offer: Offer) -> list[Problem]:
    return [
        *_roles(asked, target),
        *_options(asked, target),
        *_queueing(asked, target, offer),
        *_clashes(asked),
    ]


def _roles(asked: Description, target: Target) -> Iterator[Problem]:
    rules, roles = FRAMEWORKS[asked.framework], roles_of(asked)
    for name, role in asked.roles.items():
        if not (count := rules.roles.get(name)):
            yield Problem(
                f"{rules.label} has no such role. It has {', '.join(rules.roles)}.", f"roles.{name}"
            )
        elif not count.least <= role.replicas <= (count.most or role.replicas):
            yield Problem(f"{rules.label} takes {count} of this role.", f"roles.{name}.replicas")
    if not roles.keys() & _WORKING:
        yield Problem("Something must do the work: add a worker.", "roles.worker.replicas")
    for name in roles.keys() - target.titles.keys():
        yield Problem(f"A {target.kind.label} gives this role no pods.", f"roles.{name}.replicas")
    if "scheduler" in rules.roles.keys() - roles.keys() and sum(role.replicas for role in roles.values()) > 1:
        yield Problem("Several pods need a scheduler to find each other.", "roles.scheduler.replicas")
    if not (asked.image or target.runtime_framework or all(role.image for role in roles.values())):
        yield Problem("Name the image to run.", "image")
    if "launcher" in roles and not (asked.command or roles["launcher"].command or roles["launcher"].args):
        yield Problem("Give the launcher's command, such as mpirun python train.py.", "command")


def _options(asked: Description, target: Target) -> Iterator[Problem]:
    rules, roles = FRAMEWORKS[asked.framework], roles_of(asked)
    for other in FRAMEWORKS.values():
        for option in other.options:
            if getattr(asked, option) is None:
                continue
            if option not in rules.options:
                yield Problem(f"{option} is an option of {other.label}, not of {rules.label}.", option)
            elif not (target.sidecars if option == "tensorboard" else option in target.options):
                yield Problem(f"A {target.kind.label} cannot take {option}.", option)
    if (
        asked.tensorboard
        and "chief" in rules.roles
        and "chief" not in roles
        and asked.roles.get("worker", RoleSpec()).replicas > 1
    ):
        yield Problem("TensorBoard runs beside the chief, so add one.", "roles.chief.replicas")
    if asked.runtime and not target.runtime_framework:
        yield Problem(f"Only a TrainJob has a runtime, and this runs as a {target.kind.label}.", "runtime")


def _queueing(asked: Description, target: Target, offer: Offer) -> Iterator[Problem]:
    scheduler = offer.scheduler(asked)
    if asked.queue and not scheduler:
        names = ", ".join(sorted(offer.pod_queues))
        yield Problem(
            f"There is no such queue. Choose one of: {names}." if names else "This cluster has no queues.",
            "queue",
        )
    elif asked.gang and not scheduler:
        yield Problem(
            "This takes a queue of Kueue's, or YuniKorn, Volcano or coscheduling in the cluster.", "gang"
        )
    elif scheduler == System.KUEUE and not offer.is_queueable(target):
        yield Problem(
            f"Kueue does not take in this cluster's {target.kind.label}, so it would not wait.", "queue"
        )
    if asked.priority_class and scheduler != System.KUEUE:
        yield Problem("This orders the jobs of a queue of Kueue's, so choose one too.", "priority_class")
    if asked.paused and not target.kind.suspend_field:
        yield Problem(f"A {target.kind.label} cannot be created paused.", "paused")


def _clashes(asked: Description) -> Iterator[Problem]:
    for name in sorted(asked.env.keys() & asked.secret_env.keys()):
        yield Problem(f"{name} is also given a value.", f"secret_env.{name}")
    paths = Counter(
        [volume.path.rstrip("/") for volume in asked.volumes] + ["/dev/shm"] * bool(asked.shared_memory)
    )
    for path, times in paths.items():
        if times > 1:
            yield Problem(f"Two volumes are mounted at {path}.", "volumes")
