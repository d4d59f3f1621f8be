"""A real Kubernetes control plane on loopback, run as child processes."""

import base64
import fcntl
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import yaml

from jobs.cluster import Client, ClusterError, Credentials
from jobs.formats.objects import Json
from sandbox import binaries
from sandbox.errors import SandboxError
from sandbox.pki import LOOPBACK, Pki, write_private
from sandbox.processes import Process

CONTEXT = "runyard-sandbox"
# etcd has no credentials, so it listens only inside the private state directory. It wants socket names
# shaped like host:port. They are relative because a socket's path must fit in about 100 bytes.
ETCD_SOCKET = "etcd-client:0"
ETCD_PEER_SOCKET = "etcd-peer:0"
CONTROLLERS = "job,cronjob,garbagecollector,namespace,ttl-after-finished,clusterrole-aggregation"


def silent(message: str) -> None:
    """Reports no progress."""


class ControlPlane:
    """etcd and kube-apiserver and, with `controllers`, kube-controller-manager and kube-scheduler."""

    url: str
    token: str
    client: Client

    def __init__(
        self,
        state_dir: Path,
        *,
        controllers: bool = True,
        durable: bool = True,
        progress: Callable[[str], None] = silent,
    ) -> None:
        self.state_dir = state_dir.absolute()
        self.kubeconfig = self.state_dir / "kubeconfig"
        self._pki = Pki(self.state_dir)
        self.ca_file = self._pki.ca
        self._controllers = controllers
        self._durable = durable
        self._progress = progress
        self._processes: dict[str, Process] = {}
        self._cleanup = ExitStack()
        self._port = 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        self._claim_state_dir()
        try:
            binaries.locate("etcd", self._progress)  # Any download comes before any talk of starting.
            self._progress("Starting etcd and the API server")
            self._issue_credentials()
            self._start_etcd()
            self.start_apiserver()
            if self._controllers:
                self.start_controllers()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Stops everything, last started first, even if interrupted half way."""
        self._cleanup.close()
        self._processes.clear()

    def check(self) -> None:
        """Raises SandboxError if a process has died."""
        for process in self._processes.values():
            process.check()

    def start_apiserver(self, *flags: str) -> None:
        pki = self._pki
        apiserver = self._run(
            "kube-apiserver",
            f"--etcd-servers=unix://{ETCD_SOCKET}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self._port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--tls-cert-file={pki.server}",
            f"--tls-private-key-file={pki.server}",
            "--token-auth-file=tokens.csv",
            "--anonymous-auth=false",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={pki.service_accounts}",
            f"--service-account-signing-key-file={pki.service_accounts}",
            "--disable-admission-plugins=ServiceAccount",
            "--allow-privileged=true",  # As on most clusters. Nothing here runs a container.
            f"--kubelet-certificate-authority={pki.ca}",
            f"--kubelet-client-certificate={pki.node_client}",
            f"--kubelet-client-key={pki.node_client}",
            "--kubelet-preferred-address-types=InternalIP",
            "--shutdown-watch-termination-grace-period=500ms",
            "--profiling=false",
            *flags,
        )
        apiserver.wait_until(self._answers, needs=[self._processes["etcd"]])

    def stop_apiserver(self) -> None:
        self._processes.pop("kube-apiserver").stop()

    def start_controllers(self) -> None:
        """The garbage collector looks for new kinds every 30 s, so CRDs are best installed before this."""
        self._progress("Starting the controller manager and the scheduler")
        self._run(
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            f"--controllers={CONTROLLERS}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
        )
        write_private(self.state_dir / "scheduler.yaml", yaml.safe_dump(_scheduler_config(self.kubeconfig)))
        self._run("kube-scheduler", "--config=scheduler.yaml", "--secure-port=0")

    def write_kubeconfig(self, path: Path, token: str) -> None:
        authority = base64.b64encode(self.ca_file.read_bytes()).decode()
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": CONTEXT,
            "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT}}],
            "clusters": [
                {"name": CONTEXT, "cluster": {"server": self.url, "certificate-authority-data": authority}}
            ],
            "users": [{"name": CONTEXT, "user": {"token": token}}],
        }
        write_private(path, yaml.safe_dump(kubeconfig))

    def _claim_state_dir(self) -> None:
        try:
            (self.state_dir / "logs").mkdir(parents=True, exist_ok=True)
            self.state_dir.chmod(0o700)
            with ExitStack() as claim:
                lock = claim.enter_context((self.state_dir / "lock").open("w"))
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._cleanup.push(claim.pop_all())
        except BlockingIOError:
            raise SandboxError(f"Another sandbox is already running in {self.state_dir}.") from None
        except OSError as error:
            raise SandboxError(f"Cannot keep the sandbox's state in {self.state_dir}: {error}") from error

    def _issue_credentials(self) -> None:
        self._pki.issue()
        self._port = _free_port()
        self.url = f"https://{LOOPBACK}:{self._port}"
        self.token = secrets.token_urlsafe(32)
        write_private(self.state_dir / "tokens.csv", f"{self.token},admin,admin,system:masters\n")
        self.write_kubeconfig(self.kubeconfig, self.token)
        self.client = Client(Credentials.from_kubeconfig(self.kubeconfig))

    def _start_etcd(self) -> None:
        client_socket = self.state_dir / ETCD_SOCKET
        client_socket.unlink(missing_ok=True)
        etcd = self._run(
            "etcd",
            "--data-dir=etcd",
            "--logger=zap",
            f"--listen-client-urls=unix://{ETCD_SOCKET}",
            f"--advertise-client-urls=unix://{ETCD_SOCKET}",
            f"--listen-peer-urls=unix://{ETCD_PEER_SOCKET}",
            f"--initial-advertise-peer-urls=unix://{ETCD_PEER_SOCKET}",
            f"--initial-cluster=default=unix://{ETCD_PEER_SOCKET}",
            "--enable-grpc-gateway=false",
            # A lone member has nobody to wait for, and keeps its log in memory between snapshots.
            "--heartbeat-interval=50",
            "--election-timeout=250",
            "--snapshot-count=5000",
            # Without this, a watch on a quiet kind ends in 504 "Too large resource version".
            "--experimental-watch-progress-notify-interval=500ms",
            *([] if self._durable else ["--unsafe-no-fsync"]),
        )
        etcd.wait_until(client_socket.exists)

    def _run(self, program: str, *flags: str) -> Process:
        process = Process(
            program,
            [binaries.locate(program, self._progress), *flags],
            log=self.state_dir / "logs" / f"{program}.log",
            cwd=self.state_dir,
            # No proxy, kubeconfig or ETCD_* setting of the user's may reach these programs.
            env={"PATH": os.defpath, "ETCD_UNSUPPORTED_ARCH": "arm64"},
        )
        self._cleanup.callback(process.stop)
        self._processes[program] = process
        return process

    def _answers(self) -> bool:
        try:
            with self.client.open("GET", "/readyz", read_seconds=2):
                # The first namespaces are made just after the server is ready.
                return bool(self.client.request("GET", "/api/v1/namespaces/default"))
        except ClusterError:
            return False


def _scheduler_config(kubeconfig: Path) -> Json:
    # By default pods are spread out, which soon leaves no node with room for a large one.
    packing = {"type": "MostAllocated", "resources": [{"name": "nvidia.com/gpu", "weight": 1}]}
    return {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(kubeconfig), "qps": 200, "burst": 400},
        "leaderElection": {"leaderElect": False},
        "profiles": [
            {
                "plugins": {"score": {"enabled": [{"name": "NodeResourcesFit", "weight": 10}]}},
                "pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": packing}}],
            }
        ],
    }


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])
