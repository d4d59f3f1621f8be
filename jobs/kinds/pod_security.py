"""Kubernetes' Baseline pod security standard."""

from collections.abc import Iterator

from jobs.formats.objects import Json, Path, dig, mapping, numbered, text
from jobs.kinds.base import JobKind

Breach = tuple[Path, str]

_CAPABILITIES = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
]
_SYSCTLS = [
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.ip_unprivileged_port_start",
    "net.ipv4.tcp_syncookies",
    "net.ipv4.ping_group_range",
    "net.ipv4.ip_local_reserved_ports",
    "net.ipv4.tcp_keepalive_time",
    "net.ipv4.tcp_fin_timeout",
    "net.ipv4.tcp_keepalive_intvl",
    "net.ipv4.tcp_keepalive_probes",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_wmem",
]
# A field of a security context, and its allowed values besides none.
_CONTEXT: dict[Path, tuple[str, ...]] = {
    ("privileged",): (),
    ("windowsOptions", "hostProcess"): (),
    ("procMount",): ("Default",),
    ("seccompProfile", "type"): ("RuntimeDefault", "Localhost"),
    ("appArmorProfile", "type"): ("RuntimeDefault", "Localhost"),
    ("seLinuxOptions", "type"): ("container_t", "container_init_t", "container_kvm_t", "container_engine_t"),
    ("seLinuxOptions", "user"): (),
    ("seLinuxOptions", "role"): (),
}
_HANDLERS: tuple[Path, ...] = (
    ("livenessProbe",),
    ("readinessProbe",),
    ("startupProbe",),
    ("lifecycle", "postStart"),
    ("lifecycle", "preStop"),
)
_APPARMOR = "container.apparmor.security.beta.kubernetes.io/"


def beyond_baseline(kind: JobKind, job: Json) -> list[Breach]:
    """Each field that the standard forbids, with what it asks for."""
    breaches = [(path, "access to the node") for path in kind.host_access(job)]
    for path, template in kind.templates(job):
        breaches += _under(path, _template(template))
    return breaches


def _template(template: Json) -> Iterator[Breach]:
    for key, profile in mapping(template, "metadata", "annotations").items():
        if key.startswith(_APPARMOR) and not str(profile).startswith(("runtime/default", "localhost/")):
            yield ("metadata", "annotations", key), "no AppArmor profile"
    yield from _under(("spec",), _pod(mapping(template, "spec")))


def _pod(spec: Json) -> Iterator[Breach]:
    for field in ("hostNetwork", "hostPID", "hostIPC"):
        if spec.get(field):
            yield (field,), f"a namespace of the host ({field})"
    for index, volume in numbered(spec, "volumes"):
        if dig(volume, "hostPath") is not None:
            yield ("volumes", index, "hostPath"), "a path on the host"
    yield from _under(("securityContext",), _context(mapping(spec, "securityContext")))
    for field in ("initContainers", "containers", "ephemeralContainers"):
        for index, container in numbered(spec, field):
            yield from _under((field, index), _container(container))


def _container(container: Json) -> Iterator[Breach]:
    yield from _under(("securityContext",), _context(mapping(container, "securityContext")))
    for index, port in numbered(container, "ports"):
        if dig(port, "hostPort"):
            yield ("ports", index, "hostPort"), "a port of the host"
    for handler in _HANDLERS:
        for action in ("httpGet", "tcpSocket"):
            if dig(container, *handler, action, "host"):
                yield (*handler, action, "host"), "a request from the node to another host"


def _context(context: Json) -> Iterator[Breach]:
    for path, allowed in _CONTEXT.items():
        if (value := dig(context, *path)) and value not in allowed:
            yield path, "a privileged container" if value is True else f"{path[0]} {value}"
    for index, capability in numbered(context, "capabilities", "add"):
        if capability not in _CAPABILITIES:
            yield ("capabilities", "add", index), f"the capability {capability}"
    for index, sysctl in numbered(context, "sysctls"):
        if text(sysctl, "name") not in _SYSCTLS:
            yield ("sysctls", index), f"the sysctl {text(sysctl, 'name')}"


def _under(prefix: Path, breaches: Iterator[Breach]) -> Iterator[Breach]:
    return (((*prefix, *path), what) for path, what in breaches)
