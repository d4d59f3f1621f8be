"""What Kueue adds to a job's pod templates at admission, and takes away when it stops the job."""

from jobs.formats.objects import Json, mapping, mappings, text
from sandbox.resources import FLAVORS, KUEUE
from sandbox.standins.shapes import roles_of, with_suspend
from sandbox.standins.store import Store, name_of

_LABELS = (f"{KUEUE}/cluster-queue-name", f"{KUEUE}/local-queue-name", f"{KUEUE}/podset")
_ANNOTATION = f"{KUEUE}/workload"


def admitted_spec(store: Store, job: Json, workload: Json) -> Json:
    spec, admission = with_suspend(job, False), mapping(workload, "status", "admission")
    roles = roles_of(job | {"spec": spec})
    for role, assignment in zip(roles, mappings(admission, "podSetAssignments"), strict=True):
        metadata, pod = role.template.setdefault("metadata", {}), mapping(role.template, "spec")
        values = (admission["clusterQueue"], text(workload, "spec", "queueName"), role.name)
        _put(metadata, "labels", mapping(metadata, "labels") | dict(zip(_LABELS, values, strict=True)))
        _put(metadata, "annotations", mapping(metadata, "annotations") | {_ANNOTATION: name_of(workload)})
        for name in sorted(set(mapping(assignment, "flavors").values())):
            flavor, own = mapping(store.get(FLAVORS, name), "spec"), mappings(pod, "tolerations")
            _put(pod, "nodeSelector", mapping(pod, "nodeSelector") | mapping(flavor, "nodeLabels"))
            _put(pod, "tolerations", own + [t for t in mappings(flavor, "tolerations") if t not in own])
    return spec


def restored_spec(job: Json, workload: Json) -> Json:
    spec = with_suspend(job, True)
    originals = {s["name"]: mapping(s, "template", "spec") for s in mappings(workload, "spec", "podSets")}
    for role in roles_of(job | {"spec": spec}):
        metadata = mapping(role.template, "metadata")
        if _ANNOTATION not in mapping(metadata, "annotations"):
            continue
        for field in ("labels", "annotations"):
            kept = {k: v for k, v in mapping(metadata, field).items() if k not in (*_LABELS, _ANNOTATION)}
            _put(metadata, field, kept)
        if role.name in originals:
            for field in ("nodeSelector", "tolerations"):
                _put(mapping(role.template, "spec"), field, originals[role.name].get(field))
    return spec


def _put(parent: Json, field: str, value: object) -> None:
    if value:
        parent[field] = value
    else:
        parent.pop(field, None)
