"""Child processes that cannot outlive their parent."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from sandbox.errors import SandboxError

# The shell leaves a watcher behind and becomes the program. The watcher reads a pipe that only the parent
# holds, so it kills the process group however the parent ends. Linux's PR_SET_PDEATHSIG would fire when
# the starting *thread* ends, and macOS has no such thing.
TIE_TO_PARENT = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&-'
STOP_GRACE_SECONDS = 2
START_TIMEOUT_SECONDS = 90
LOG_TAIL_LINES = 15


class Process:
    """A program in a session of its own, so that Ctrl-C reaches only the parent, which stops it in turn."""

    def __init__(
        self, name: str, command: Sequence[str | Path], *, log: Path, cwd: Path, env: Mapping[str, str]
    ) -> None:
        self.name = name
        self.log = log
        with log.open("wb") as output:
            self._child = subprocess.Popen(
                ["/bin/sh", "-c", TIE_TO_PARENT, name, *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=cwd,
                env=env,
                start_new_session=True,
            )

    @property
    def exit_code(self) -> int | None:
        return self._child.poll()

    def check(self) -> None:
        if self.exit_code is not None:
            raise self.failure(f"exited with status {self.exit_code}")

    def failure(self, what: str) -> SandboxError:
        tail = self.log.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:]
        return SandboxError("\n".join([f"{self.name} {what}. Its log, {self.log}, ends with:", *tail]))

    def wait_until(self, ready: Callable[[], bool], *, needs: Iterable[Process] = ()) -> None:
        """Wait for `ready`, but no longer than this process and those it needs are alive."""
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        watched = [*needs, self]
        while not ready():
            for process in watched:
                process.check()
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {START_TIMEOUT_SECONDS} s")
            time.sleep(0.05)

    def stop(self) -> None:
        try:
            self._child.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(STOP_GRACE_SECONDS)
        finally:
            if self.exit_code is None:
                os.killpg(self._child.pid, signal.SIGKILL)
            if self._child.stdin:
                self._child.stdin.close()
            self._child.wait()
