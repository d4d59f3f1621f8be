"""The whole sandbox, started and stopped as one."""

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from jobs.cluster import Client, ClusterError
from sandbox import base, crds
from sandbox.control_plane import ControlPlane, silent
from sandbox.errors import SandboxError
from sandbox.processes import Process
from sandbox.standins import READY_FILE


class Sandbox:
    """Takes jobs once entered. The cluster lives in `state_dir`, and is there again at the next start.

    `demo` adds example jobs. Without `durable`, etcd skips fsync, which suits tests.
    """

    def __init__(
        self,
        state_dir: Path,
        *,
        demo: bool = True,
        durable: bool = True,
        progress: Callable[[str], None] = silent,
    ) -> None:
        self.control_plane = ControlPlane(state_dir, controllers=False, durable=durable, progress=progress)
        self.kubeconfig = self.control_plane.kubeconfig
        self._demo = demo
        self._progress = progress
        self._standins: Process | None = None
        self._cleanup = ExitStack()

    @property
    def client(self) -> Client:
        return self.control_plane.client

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            cleanup.enter_context(self.control_plane)
            try:
                crds.install(self.client)
                base.install(self.client)
            except ClusterError as error:
                self.control_plane.check()
                raise SandboxError(f"Cannot set up the sandbox: {error}") from error
            self.control_plane.start_controllers()
            self._start_standins(cleanup)
            self.check()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._standins = None
        self._cleanup.close()

    def check(self) -> None:
        """Raises SandboxError if a process has died."""
        self.control_plane.check()
        if self._standins:
            self._standins.check()

    def _start_standins(self, cleanup: ExitStack) -> None:
        self._progress("Starting the simulated nodes, Kueue and training operators")
        state_dir = self.control_plane.state_dir
        ready = state_dir / READY_FILE
        ready.unlink(missing_ok=True)
        env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self._standins = Process(
            "The stand-ins' process",
            [sys.executable, "-P", "-m", "sandbox.standins", state_dir, *(["--demo"] if self._demo else [])],
            log=state_dir / "logs" / "standins.log",
            cwd=state_dir,
            # The child starts in another directory, and must import the same code as we did.
            env=env | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        cleanup.callback(self._standins.stop)
        self._standins.wait_until(ready.exists)
