"""TensorBoard as a sidecar, which Kubernetes stops with its pod and never waits for."""

from jobs.formats.objects import Json, mappings

CONTAINER = "tensorboard"
PORT = 6006


def sidecar(image: str, log_dir: str) -> Json:
    return {
        "name": CONTAINER,
        "image": image,
        "restartPolicy": "Always",
        # It has no sign-in, so it listens only where a port-forward reaches it.
        "command": ["tensorboard", f"--logdir={log_dir}", "--host=127.0.0.1", f"--port={PORT}"],
    }


def is_in(pod_spec: Json) -> bool:
    return any(each.get("name") == CONTAINER for each in mappings(pod_spec, "initContainers"))
