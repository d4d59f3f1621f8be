"""A real control plane, PostgreSQL and Redis. `FAULTS=all` adds the slow faults and repeats the kills."""

import ssl
from urllib.parse import urlsplit

import pytest
import yaml

from jobs.cluster import Resource
from sandbox import base, crds
from sandbox.control_plane import ControlPlane
from sandbox.resources import manifest
from tests.gateway import Gateway
from tests.servers import Postgres, Redis

_RBAC = "rbac.authorization.k8s.io"
ROLES = Resource(_RBAC, "v1", "clusterroles", "ClusterRole")
_BINDINGS = Resource(_RBAC, "v1", "clusterrolebindings", "ClusterRoleBinding")
ACCOUNTS = Resource("", "v1", "serviceaccounts", "ServiceAccount")
EVERYTHING = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]


def new_token(plane):
    plane.client.create(ACCOUNTS, manifest(ACCOUNTS, "runyard", "default"))
    return plane.client.request("POST", ACCOUNTS.path("default", "runyard", "token"), body={"spec": {}})[
        "status"
    ]["token"]


def write_kubeconfig(file, token, **servers):
    config = {
        "current-context": next(iter(servers)),
        "users": [{"name": "runyard", "user": {"token": token}}],
        "clusters": [{"name": name, "cluster": {"server": url}} for name, url in servers.items()],
        "contexts": [{"name": name, "context": {"cluster": name, "user": "runyard"}} for name in servers],
    }
    file.write_text(yaml.safe_dump(config))
    return file


def gateway_to(plane):
    return Gateway(urlsplit(plane.url).port, ssl.create_default_context(cafile=plane.ca_file))


@pytest.fixture(scope="package")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("plane"), controllers=False, durable=False) as running:
        crds.install(running.client)
        base.install(running.client)
        running.role = running.client.create(ROLES, manifest(ROLES, "runyard", rules=EVERYTHING)).object
        subject = {"kind": "ServiceAccount", "namespace": "default", "name": "runyard"}
        role = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "runyard"}
        running.client.create(_BINDINGS, manifest(_BINDINGS, "runyard", subjects=[subject], roleRef=role))
        running.own_token = new_token(running)
        yield running


@pytest.fixture(scope="package")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="package")
def redis():
    with Redis() as server:
        yield server
