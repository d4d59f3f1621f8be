"""Which certificates of an API server are trusted. These lack key identifiers, as older clusters' do."""

import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from jobs.cluster import Client, ClusterError, CredentialsError
from jobs.cluster.credentials import Credentials


def issue(path, extension, issuer=None):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={path.stem}")
    (signer, signer_name), now = issuer or (key, name), datetime.now(UTC)
    certificate = x509.CertificateBuilder(
        signer_name, name, key.public_key(), x509.random_serial_number(), now, now + timedelta(1)
    )
    signed = certificate.add_extension(extension, critical=False).sign(signer, hashes.SHA256())
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path.write_bytes(signed.public_bytes(Encoding.PEM) + secret)
    return key, name


class Answering(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"major": "1"}')


@pytest.fixture
def ask(tmp_path):
    """A server that wants a client's certificate, with these settings of the kubeconfig's cluster."""
    authority = issue(tmp_path / "ca.pem", x509.BasicConstraints(True, None))
    issue(tmp_path / "stranger.pem", x509.BasicConstraints(True, None))
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    for name in ("server.pem", "user.pem"):
        issue(tmp_path / name, address, authority)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem")
    tls.load_verify_locations(tmp_path / "ca.pem")
    tls.verify_mode = ssl.CERT_REQUIRED

    def ask(cluster):
        config = {
            "current-context": "old",
            "contexts": [{"name": "old", "context": {"cluster": "old", "user": "me"}}],
            "clusters": [
                {"name": "old", "cluster": {"server": f"https://127.0.0.1:{server.server_port}", **cluster}}
            ],
            "users": [{"name": "me", "user": {"client-certificate": "user.pem", "client-key": "user.pem"}}],
        }
        (tmp_path / "config").write_text(yaml.safe_dump(config))
        return Client(Credentials.from_kubeconfig(tmp_path / "config")).request("GET", "/version")

    with HTTPServer(("127.0.0.1", 0), Answering) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield ask
        server.shutdown()


@pytest.mark.parametrize("cluster", [{"certificate-authority": "ca.pem"}, {"insecure-skip-tls-verify": True}])
@pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")
def test_what_kubectl_trusts_is_trusted(ask, cluster):
    assert ask(cluster) == {"major": "1"}


@pytest.mark.parametrize(
    "cluster",
    [
        {},
        {"certificate-authority": "stranger.pem"},
        {"certificate-authority": "ca.pem", "tls-server-name": "elsewhere.example"},
    ],
)
def test_another_authority_or_name_is_refused(ask, cluster):
    with pytest.raises(ClusterError, match="CERTIFICATE_VERIFY_FAILED"):
        ask(cluster)


def test_a_kubeconfig_that_cannot_be_reached_is_not_taken_for_none(tmp_path, monkeypatch):
    (tmp_path / ".kube").symlink_to(tmp_path / ".kube")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KUBECONFIG")
    with pytest.raises(CredentialsError, match="symbolic links"):
        Credentials.find()
