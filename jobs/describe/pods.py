"""The pod template of one role."""

from jobs.describe.description import GPU, Description, Requests, RoleSpec
from jobs.formats.commands import literal
from jobs.formats.objects import Json
from jobs.kinds import tensorboard


def pod_template(
    asked: Description, role: RoleSpec, container: str, env: list[Json], with_board: bool
) -> Json:
    """`env` is what the framework adds. The job's own variables come later, and so win."""
    volumes, mounts = _storage(asked, with_board)
    main = {
        "name": container,
        "image": role.image or asked.image,
        "command": list(map(literal, role.command)),
        "args": list(map(literal, role.args)),
        "env": [each for each in env if each["name"] not in asked.env | role.env] + _env(asked, role),
        "resources": _resources(role, role.resources | ({GPU: str(role.gpus)} if role.gpus else {})),
        "volumeMounts": mounts,
    }
    sidecars = []
    if with_board and (board := asked.tensorboard):
        sidecar = tensorboard.sidecar(board.image or role.image or asked.image, literal(board.log_dir))
        sidecars = [_filled(sidecar | {"resources": _resources(board, {}), "volumeMounts": mounts})]
    spec = {
        "priorityClassName": asked.pod_priority_class,
        "nodeSelector": asked.node_selector | role.node_selector,
        "initContainers": sidecars,
        "containers": [_filled(main)],
        "volumes": volumes,
    }
    metadata = _filled({"labels": dict(role.pod_labels), "annotations": dict(role.pod_annotations)})
    return _filled({"metadata": metadata, "spec": _filled(spec)})


def _env(asked: Description, role: RoleSpec) -> list[Json]:
    secrets: list[Json] = [
        {"name": name, "valueFrom": {"secretKeyRef": {"name": each.secret, "key": each.key}}}
        for name, each in asked.secret_env.items()
        if name not in role.env
    ]
    return secrets + [
        {"name": name, "value": literal(value)} for name, value in (asked.env | role.env).items()
    ]


def _resources(asked: Requests, others: dict[str, str]) -> Json:
    # A device must have a limit, which is then also its request.
    return _filled({"requests": _filled({"cpu": asked.cpu, "memory": asked.memory}), "limits": others})


def _storage(asked: Description, with_board: bool) -> tuple[list[Json], list[Json]]:
    # One volume for each claim, since a pod that lists a claim twice never starts.
    names = {
        claim: f"data-{n}" for n, claim in enumerate(dict.fromkeys(each.claim for each in asked.volumes))
    }
    volumes: list[Json] = [
        {"name": name, "persistentVolumeClaim": {"claimName": claim}} for claim, name in names.items()
    ]
    mounts = [
        _filled({"name": names[each.claim], "mountPath": each.path, "readOnly": each.read_only})
        for each in asked.volumes
    ]
    if asked.shared_memory:
        volumes.append({"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": asked.shared_memory}})
        mounts.append({"name": "shm", "mountPath": "/dev/shm"})
    logs = asked.tensorboard.log_dir if with_board and asked.tensorboard else ""
    if logs and not any(f"{logs}/".startswith(f"{each['mountPath'].rstrip('/')}/") for each in mounts):
        volumes.append({"name": "logs", "emptyDir": {}})
        mounts.append({"name": "logs", "mountPath": logs})
    return volumes, mounts


def _filled(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}
