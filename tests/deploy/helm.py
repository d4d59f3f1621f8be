"""The chart, through the real Helm."""

import json
import os
import subprocess
import tempfile

import yaml

from jobs.cluster import Client, Credentials, Resource
from sandbox import binaries
from sandbox.control_plane import silent
from tests.support import ROOT

CHART = ROOT / "deploy" / "runyard"
ACCOUNTS = Resource("", "v1", "serviceaccounts", "ServiceAccount")
EXTERNAL = {"database": {"existingSecret": "postgres"}, "redis": {"existingSecret": "redis"}}
EVERYTHING = EXTERNAL | {
    "publicUrl": "https://example.org/runyard/",
    "ingress": {"enabled": True, "className": "public", "tlsSecret": "tls"},
    "oidc": {"issuer": "https://id.example.org", "clientId": "runyard", "existingSecret": "oidc"},
    "kubeconfig": {"existingSecret": "clusters", "contexts": ["east", "west"]},
    "image": {"pullSecrets": ["pull"]},
    "replicas": {"web": 3},
    "extraEnv": [{"name": "TZ", "value": "UTC"}],
    "extraVolumes": [{"name": "authority", "configMap": {"name": "authority"}}],
    "extraVolumeMounts": [{"name": "authority", "mountPath": "/etc/authority"}],
}


class HelmError(Exception):
    pass


def helm(*arguments, values=None, kubeconfig=os.devnull):
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [binaries.fetched(binaries.HELM, silent) / "helm", *arguments]
            + ([] if values is None else ["--values", "-"]),
            input=json.dumps(values),
            env={"HOME": home, "KUBECONFIG": str(kubeconfig)},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise HelmError(done.stdout + done.stderr)
    return done.stdout


def render(**values):
    return list(filter(None, yaml.safe_load_all(helm("template", "runyard", CHART, values=values))))


def of_kind(objects, *kinds):
    return [each for each in objects if each["kind"] in kinds]


class Release:
    """Installed in a namespace of its own. No pod starts, since no controller of Deployments runs."""

    def __init__(self, plane, namespace, **values):
        self._plane, self.namespace = plane, namespace
        self.notes = self.upgrade(**values)
        path = ACCOUNTS.path(namespace, "runyard", "token")
        token = plane.client.request("POST", path, body={"spec": {"expirationSeconds": 86400}})
        self.kubeconfig = plane.state_dir / f"kubeconfig-{namespace}"
        plane.write_kubeconfig(self.kubeconfig, token["status"]["token"])
        self.client = Client(Credentials.from_kubeconfig(self.kubeconfig))

    def upgrade(self, **values):
        arguments = ("upgrade", "runyard", CHART, "--install", "--create-namespace", "-n", self.namespace)
        return helm(*arguments, values=values, kubeconfig=self._plane.kubeconfig)
