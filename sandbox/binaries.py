"""Find the control plane's programs and Helm, fetching them from conda-forge the first time."""

import fcntl
import os
import platform
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sandbox.errors import SandboxError
from sandbox.processes import Process

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
PLATFORMS = {
    ("Linux", "x86_64"): "linux-64",
    ("Linux", "aarch64"): "linux-aarch64",
    ("Darwin", "arm64"): "osx-arm64",
}
OWN_BINARIES_HINT = f"Set KUBEBUILDER_ASSETS to a directory that holds {', '.join(PROGRAMS)}."


@dataclass(frozen=True)
class Bundle:
    """Programs that are fetched together, into one directory of the cache."""

    title: str
    release: str
    specs: tuple[str, ...]
    programs: tuple[str, ...]
    hint: str = ""  # How to do without the download.


KUBERNETES = Bundle(
    "Kubernetes and etcd",
    "kubernetes-1.34",
    ("kubernetes-server >=1.34,<1.35", "etcd >=3.4.16,<3.7"),
    PROGRAMS,
    OWN_BINARIES_HINT,
)
HELM = Bundle("Helm", "helm-4", ("kubernetes-helm >=4.1,<5",), ("helm",))


def locate(program: str, progress: Callable[[str], None]) -> Path:
    """The path of `program`. envtest's bundles lack the controllers, which then come from conda-forge."""
    if assets := os.environ.get("KUBEBUILDER_ASSETS"):
        supplied = Path(assets).absolute() / program
        if supplied.is_file():
            return supplied
        if program in PROGRAMS[:2]:
            raise SandboxError(f"KUBEBUILDER_ASSETS is {assets}, which has no {program}.")
    return fetched(KUBERNETES, progress) / program


def fetched(bundle: Bundle, progress: Callable[[str], None]) -> Path:
    """The directory that holds its programs."""
    directory = _cache_directory() / f"{bundle.release}-{_conda_platform(bundle)}"
    if not directory.is_dir():
        try:
            _fetch_once(bundle, directory, progress)
        except OSError as error:
            raise SandboxError(f"Cannot store {bundle.title} in {directory}: {error}") from error
    return directory


def _cache_directory() -> Path:
    usual = Path.home() / ("Library/Caches" if platform.system() == "Darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual).absolute() / "runyard"


def _conda_platform(bundle: Bundle) -> str:
    system, machine = platform.system(), platform.machine()
    if (system, machine) not in PLATFORMS:
        raise SandboxError(f"conda-forge has no {bundle.title} for {system} on {machine}. {bundle.hint}")
    return PLATFORMS[system, machine]


def _fetch_once(bundle: Bundle, directory: Path, progress: Callable[[str], None]) -> None:
    """Make `directory` appear complete or not at all, whoever else is trying."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    staging = directory.with_name("incomplete")
    progress(f"Fetching {bundle.title} from conda-forge (first run only)")
    with directory.with_name("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if directory.is_dir():
            return
        shutil.rmtree(staging, ignore_errors=True)
        (staging / "bin").mkdir(parents=True)
        try:
            _download(bundle, staging, directory.with_name("download.log"), progress)
            for program in bundle.programs:
                (staging / "prefix" / "bin" / program).rename(staging / "bin" / program)
            (staging / "bin").rename(directory)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _download(bundle: Bundle, staging: Path, log: Path, progress: Callable[[str], None]) -> None:
    command = [sys.executable, "-P", str(Path(__file__).with_name("download.py")), *bundle.specs]
    process = Process("The download from conda-forge", command, log=log, cwd=staging, env=os.environ)
    try:
        with log.open(errors="replace") as output:
            while (line := output.readline()) or process.exit_code is None:
                if line.startswith("Downloaded"):
                    progress(line.strip())
                elif not line:
                    time.sleep(0.1)
    finally:
        process.stop()
    if process.exit_code != 0:
        raise SandboxError(f"{process.failure('failed')}\nCheck the network and retry. {bundle.hint}")
