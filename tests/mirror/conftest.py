"""A real API server with the upstream CRDs and no controllers, behind a proxy that can fail."""

import contextlib
import selectors
import socket
import threading
from urllib.parse import urlsplit

import pytest

from jobs.cluster import Client, Credentials
from jobs.cluster.reflector import Timing
from jobs.mirror import Mirror
from jobs.models import KindStatus, SyncState
from sandbox import crds
from sandbox.control_plane import ControlPlane
from tests.support import eventually, upstream_crds

QUICK = Timing(watch_seconds=2, silence_margin=0.5, first_retry=0.05, longest_retry=0.3)


class Proxy:
    """Passes TCP through, until it is told to cut connections or to let them go silent."""

    def __init__(self, url):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"https://127.0.0.1:{self.listener.getsockname()[1]}"
        self.is_open = True
        self._target = ("127.0.0.1", urlsplit(url).port)
        self._clients, self._silenced = [], set()
        threading.Thread(target=self._accept, daemon=True).start()

    def silence(self):
        self._silenced.update(self._clients)

    def cut(self):
        self.is_open = False
        for client in self._clients:
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=(self.listener.accept()[0],), daemon=True).start()

    def _relay(self, client):
        self._clients.append(client)
        with (
            contextlib.suppress(OSError),
            client,
            socket.create_connection(self._target) as server,
            selectors.DefaultSelector() as ready,
        ):
            ready.register(client, selectors.EVENT_READ, server)
            ready.register(server, selectors.EVENT_READ, client)
            while self.is_open:
                for key, _ in ready.select():
                    if not (data := key.fileobj.recv(65536)):
                        return
                    if client not in self._silenced:
                        key.data.sendall(data)


@pytest.fixture(scope="package")
def plane(tmp_path_factory):
    definitions = list(upstream_crds("kubeflow-training", "kubedl", "kueue-v1beta1"))
    with ControlPlane(tmp_path_factory.mktemp("plane"), controllers=False, durable=False) as running:
        crds.apply(running.client, [crd for crd in definitions if crd["spec"]["names"]["kind"] != "JAXJob"])
        yield running


@pytest.fixture
def proxy(plane):
    proxy = Proxy(plane.url)
    yield proxy
    proxy.cut()
    proxy.listener.shutdown(socket.SHUT_RDWR)
    proxy.listener.close()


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
