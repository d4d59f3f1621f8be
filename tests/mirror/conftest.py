"""A real API server with the upstream CRDs and no controllers, behind a proxy that can fail."""

import contextlib
from urllib.parse import urlsplit

import pytest

from jobs.cluster import Client, Credentials
from jobs.cluster.reflector import Timing
from jobs.mirror import Mirror
from jobs.models import KindStatus, SyncState
from sandbox import crds
from sandbox.control_plane import ControlPlane
from tests.gateway import Gateway
from tests.support import eventually, upstream_crds

QUICK = Timing(watch_seconds=2, silence_margin=0.5, first_retry=0.05, longest_retry=0.3)


@pytest.fixture(scope="package")
def plane(tmp_path_factory):
    definitions = list(upstream_crds("kubeflow-training", "kubedl", "kueue-v1beta1"))
    with ControlPlane(tmp_path_factory.mktemp("plane"), controllers=False, durable=False) as running:
        crds.apply(running.client, [crd for crd in definitions if crd["spec"]["names"]["kind"] != "JAXJob"])
        yield running


@pytest.fixture
def proxy(plane):
    with Gateway(urlsplit(plane.url).port, scheme="https") as gateway:
        yield gateway


@pytest.fixture
def kubeconfig(plane, proxy, tmp_path):
    file = tmp_path / "kubeconfig"
    file.write_text(plane.kubeconfig.read_text().replace(plane.url, proxy.url))
    return file


@pytest.fixture
def mirror(transactional_db, kubeconfig):
    @contextlib.contextmanager
    def running(wait=True):
        with Mirror(Client(Credentials.from_kubeconfig(kubeconfig)), timing=QUICK, rediscover_seconds=0.5):
            if wait:
                eventually(lambda: not KindStatus.objects.filter(state=SyncState.LOADING).exists())
            yield

    return running
