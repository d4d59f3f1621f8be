"""From a description to the manifest of the kind that runs it."""

import re
import shlex

from jobs.describe import rules
from jobs.describe.description import Description, RoleSpec
from jobs.describe.frameworks import Target
from jobs.describe.offer import Offer
from jobs.describe.pods import pod_template
from jobs.formats.manifests import dotted
from jobs.formats.objects import Json, put, spell
from jobs.formats.problems import BadInput
from jobs.kinds.base import Retries, Role
from jobs.limits import policy
from jobs.queues import kueue
from jobs.queues.facts import System

DMLC_PORT = 9091
_FIELDS = {
    "metadata.name": "name",
    "metadata.namespace": "namespace",
    "spec.runtimeRef": "runtime",
    spell(kueue.QUEUE_FIELD): "queue",
    spell(kueue.PRIORITY_FIELD): "priority_class",
    **{spell(policy.path_of(name)): f"scheduling.{name}" for name in policy.Scheduling.model_fields},
}


def build(asked: Description, offer: Offer) -> Json:
    """Raises BadInput. The limits are only named here; every job has them written as it is submitted."""
    target = offer.choose(asked)
    if problems := rules.problems(asked, target, offer):
        raise BadInput(*problems)
    kind, roles = target.kind, rules.led(rules.roles_of(asked), target.leader)
    named = {"name": asked.name} if asked.name else {"generateName": f"{asked.framework}-"}
    job: Json = {
        "apiVersion": offer.api_versions[kind.key],
        "kind": kind.kind,
        "metadata": {**named, "namespace": asked.namespace},
        "spec": kind.assemble([_role(asked, target, name, roles) for name in roles]),
    }
    kind.set_retries(job, Retries.POD)
    if target.runtime_framework:
        runtime = offer.runtime(target, asked)
        job["spec"] = {"runtimeRef": {"name": runtime.name, "kind": runtime.kind.kind}, **job["spec"]}
    defaults = {"slots_per_worker": roles.get("worker", RoleSpec()).gpus}
    for option, (path, spelt) in target.options.items():
        if value := getattr(asked, option) or defaults.get(option):
            put(job, path, spelt(value))
    _queue(job, asked, target, offer)
    if limits := asked.scheduling.annotations():
        job["metadata"].setdefault("annotations", {}).update(limits)
    return job


def field_of(manifest_field: str) -> str:
    """The field of a description behind a field of its manifest, or "" if there is no single one."""
    if manifest_field.endswith(".priorityClassName"):
        return "pod_priority_class"
    return _FIELDS.get(dotted(manifest_field), "")


def _role(asked: Description, target: Target, name: str, roles: dict[str, RoleSpec]) -> Role:
    role = roles[name]
    # Under a launcher, the workers only wait to be told what to run.
    if not role.command and ("launcher" not in roles or name == "launcher"):
        role = role.model_copy(update={"command": asked.command})
    if role.args and role.command[:-1] == ["sh", "-c"] and not re.search(r"\$\{?[\d@*]", role.command[-1]):
        # The shell would take them for its own.
        role = role.model_copy(
            update={"command": ["sh", "-c", f"{role.command[-1]} {shlex.join(role.args)}"], "args": []}
        )
    env = _dmlc(target, name, roles) if target.needs_dmlc else []
    template = pod_template(asked, role, target.container, env, with_board=name == next(iter(roles)))
    return Role(target.titles[name], role.replicas, (), template)


def _dmlc(target: Target, name: str, roles: dict[str, RoleSpec]) -> list[Json]:
    """The job's name comes from a label, so that a rerun or a scheduled run finds its own scheduler."""
    if "scheduler" not in roles:
        return []  # A lone worker.
    values = {
        "DMLC_ROLE": name,
        "DMLC_PS_ROOT_URI": target.kind.first_host("$(JOB_NAME)", target.titles["scheduler"]),
        "DMLC_PS_ROOT_PORT": DMLC_PORT,
        "DMLC_NUM_SERVER": roles["server"].replicas if "server" in roles else 0,
        "DMLC_NUM_WORKER": roles["worker"].replicas,
        "DMLC_USE_KUBERNETES": 1,
    }
    job_name = {"fieldRef": {"fieldPath": f"metadata.labels['{target.kind.name_label}']"}}
    return [
        {"name": "JOB_NAME", "valueFrom": job_name},
        *({"name": n, "value": str(v)} for n, v in values.items()),
    ]


def _queue(job: Json, asked: Description, target: Target, offer: Offer) -> None:
    for field, value in ((kueue.QUEUE_FIELD, asked.queue), (kueue.PRIORITY_FIELD, asked.priority_class)):
        if value and offer.scheduler(asked) == System.KUEUE:
            put(job, field, value)
    if asked.paused:
        put(job, target.kind.suspend_field, True)
    # Even with no queue named, since one called "default" takes such jobs in.
    if asked.paused and offer.has_queues and offer.is_queueable(target):
        put(job, kueue.GATE_FIELD, kueue.PAUSED_GATE)
