"""The keys and certificates of one run of the control plane."""

import ipaddress
import os
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

LOOPBACK = "127.0.0.1"
AUTHORITY = "runyard-sandbox"


@dataclass(frozen=True)
class Pki:
    """Paths under the state directory. Each `.pem` file holds a private key, then its certificate if any."""

    state_dir: Path

    @property
    def ca(self) -> Path:
        return self.state_dir / "ca.crt"

    @property
    def server(self) -> Path:
        """Serves any loopback port."""
        return self.state_dir / "server.pem"

    @property
    def node_client(self) -> Path:
        """The only client certificate: with it the API server reads logs from the nodes."""
        return self.state_dir / "node-client.pem"

    @property
    def service_accounts(self) -> Path:
        return self.state_dir / "service-accounts.pem"

    def issue(self) -> None:
        """Replace every certificate. The authority's key is never stored, so no more can be issued."""
        ca_key = _new_key()
        ca = (
            _certificate(AUTHORITY, ca_key, ca_key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(_signing_only(), critical=True)
        )
        write_private(self.ca, _signed(ca, ca_key))
        addresses = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(LOOPBACK))])
        for path, usage in (
            (self.server, ExtendedKeyUsageOID.SERVER_AUTH),
            (self.node_client, ExtendedKeyUsageOID.CLIENT_AUTH),
        ):
            key = _new_key()
            leaf = (
                _certificate(path.stem, key, ca_key)
                .add_extension(x509.ExtendedKeyUsage([usage]), critical=False)
                .add_extension(addresses, critical=False)
            )
            write_private(path, _key_text(key) + _signed(leaf, ca_key))
        if not self.service_accounts.exists():
            write_private(self.service_accounts, _key_text(_new_key()))


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, readable only by its owner from the first byte."""
    draft = path.with_name(f"{path.name}.new")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
    draft.replace(path)


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _key_text(key: ec.EllipticCurvePrivateKey) -> str:
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    ).decode()


def _certificate(
    name: str, key: ec.EllipticCurvePrivateKey, ca_key: ec.EllipticCurvePrivateKey
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)]))
        .issuer_name(x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, AUTHORITY)]))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=365))
        # By default Python refuses certificates without these two.
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()), critical=False
        )
    )


def _signed(certificate: x509.CertificateBuilder, ca_key: ec.EllipticCurvePrivateKey) -> str:
    return certificate.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


def _signing_only() -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=True,
        encipher_only=False,
        decipher_only=False,
    )
