"""Our CRD for Cron, and which controller an installed one belongs to."""

from enum import StrEnum

from jobs.formats.objects import Json, dig, group_of, mapping, text
from jobs.kinds import kubeflow
from jobs.kinds.registry import key_of
from jobs.schedules.kinds import CRON

NAME = f"crons.{CRON.group}"
# Installing another project's CRD replaces the whole schema, and this with it.
_MARK = "Starts a job on a schedule. Runyard runs it."


class Runner(StrEnum):
    NONE = ""
    RUNYARD = "Runyard"
    KUBEDL = "KubeDL"
    CRON_OPERATOR = "cron-operator"
    UNKNOWN = "unknown"  # We may not read the CRD.


def runner_of(crd: Json) -> Runner:
    schema = mapping(crd, "spec", "versions", 0, "schema", "openAPIV3Schema")
    if not crd or schema.get("description") == _MARK:
        return Runner.RUNYARD if crd else Runner.NONE
    has_enum = dig(schema, "properties", "spec", "properties", "concurrencyPolicy", "enum")
    return Runner.CRON_OPERATOR if has_enum else Runner.KUBEDL


def why_cannot_run(runner: str, job: Json) -> str:
    if runner == Runner.KUBEDL and group_of(text(job, "apiVersion")) not in ("training.kubedl.io", "batch"):
        return f"KubeDL runs this cluster's Crons, and it cannot run a {key_of(job)}."
    return ""


def doubts(runner: str, schedule: Json) -> list[str]:
    job, found = CRON.job_type(schedule), []
    usual = {kind.key for kind in (kubeflow.TF_JOB, kubeflow.PYTORCH_JOB, kubeflow.MPI_JOB)}
    if runner == Runner.CRON_OPERATOR and key_of(job) not in usual:
        found.append(
            f"cron-operator runs the Crons here, and usually has no right to create a {job['kind']}."
        )
    if runner == Runner.KUBEDL and text(schedule, "spec", "concurrencyPolicy") == "Replace":
        found.append("KubeDL runs this cluster's Crons, and under Replace it leaves the old run going.")
    if runner == Runner.UNKNOWN:
        found.append("Runyard may not read the CRD of Cron, so it does not run it. Another controller must.")
    return found


def _object(*required: str, **properties: Json) -> Json:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def definition() -> Json:
    words, flag, number = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
    moment = words | {"format": "date-time"}
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    spec = _object(
        "schedule",
        "template",
        schedule=words
        | {"description": "Five cron fields, perhaps after CRON_TZ=<zone>. The default zone is UTC."},
        concurrencyPolicy=words | {"enum": ["", "Allow", "Forbid", "Replace"]},
        suspend=flag,
        deadline=moment | {"description": "No run starts after this."},
        historyLimit=number | {"minimum": 0, "description": "How many finished runs stay in the cluster."},
        template=_object("workload", apiVersion=words, kind=words, workload=anything),
    )
    status = _object(
        active={"type": "array", "items": anything},
        history={"type": "array", "items": anything},
        lastScheduleTime=moment,
        message=words,
        settledUntil=moment,
        starting=_object(slot=moment, claimed=moment),
        observed=_object(generation=number, schedule=words, deadline=words, suspend=flag, runnable=flag),
    )
    columns = {
        "Schedule": ("string", ".spec.schedule"),
        "Suspend": ("boolean", ".spec.suspend"),
        "Last schedule": ("date", ".status.lastScheduleTime"),
        "Message": ("string", ".status.message"),
    }
    version = {
        "name": CRON.versions[0],
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [{"name": n, "type": t, "jsonPath": p} for n, (t, p) in columns.items()],
        "schema": {"openAPIV3Schema": _object("spec", spec=spec, status=status) | {"description": _MARK}},
    }
    names = {"kind": CRON.kind, "plural": "crons"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": NAME},
        "spec": {"group": CRON.group, "scope": "Namespaced", "names": names, "versions": [version]},
    }
