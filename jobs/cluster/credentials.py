"""Where a cluster's address and credentials come from."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies

import yaml
from kubernetes import config
from kubernetes.client import Configuration


class CredentialsError(Exception):
    pass


@dataclass(frozen=True)
class Credentials:
    """A kubeconfig context or, with no kubeconfig, the service account of the pod that we run in."""

    kubeconfig: str = ""
    context: str = ""

    @classmethod
    def from_kubeconfig(cls, kubeconfig: str | Path, context: str = "") -> Credentials:
        """Pins the context, so that a later `kubectl config use-context` cannot redirect our writes."""
        paths = str(kubeconfig)
        if not any(_is_file(Path(path).expanduser()) for path in paths.split(os.pathsep)):
            raise CredentialsError(f"The kubeconfig {paths} does not exist.")
        try:
            return cls(paths, context or config.list_kube_config_contexts(paths)[1]["name"])
        except _UNUSABLE as error:
            raise CredentialsError(f"Cannot use the kubeconfig {paths}: {error}") from error

    @classmethod
    def find(cls, kubeconfig: str = "", context: str = "") -> Credentials | None:
        """Looks where kubectl looks; None where this machine knows of no cluster."""
        usual = Path("~/.kube/config").expanduser()
        if named := kubeconfig or os.environ.get("KUBECONFIG"):
            return cls.from_kubeconfig(named, context)
        if context or _is_file(usual):
            return cls.from_kubeconfig(usual, context)
        return cls() if "KUBERNETES_SERVICE_HOST" in os.environ and _POD_TOKEN.is_file() else None

    def __str__(self) -> str:
        return (
            f"context {self.context} of {self.kubeconfig}"
            if self.kubeconfig
            else "this pod's service account"
        )

    def load(self) -> Configuration:
        configuration = Configuration()
        try:
            if self.kubeconfig:
                config.load_kube_config(self.kubeconfig, self.context, configuration, persist_config=False)
            else:
                config.load_incluster_config(configuration)
        except _UNUSABLE as error:
            raise CredentialsError(f"Cannot use {self}: {error}") from error
        is_local = urlsplit(configuration.host).hostname in ("localhost", "127.0.0.1", "::1")
        if is_local and configuration.proxy in getproxies().values():
            configuration.proxy = None  # As with kubectl, HTTPS_PROXY is not for this machine.
        return configuration


def _is_file(kubeconfig: Path) -> bool:
    """`Path.is_file` denies one that it may not look at, and the sandbox would start in its place."""
    try:
        return stat.S_ISREG(kubeconfig.stat().st_mode)
    except FileNotFoundError, NotADirectoryError:
        return False
    except OSError as error:
        raise CredentialsError(f"Cannot use the kubeconfig {kubeconfig}: {error.strerror}.") from error


_POD_TOKEN = Path("/var/run/secrets/kubernetes.io/serviceaccount/token")
# The loader trips over a malformed file with whichever error comes first.
_UNUSABLE = (config.ConfigException, yaml.YAMLError, OSError, ValueError, TypeError, KeyError, AttributeError)
