"""Runyard as a platform team installs it: under a prefix, behind TLS, with an OIDC provider."""

import os
import sys
from types import SimpleNamespace

import pytest

from tests.browser.conftest import browser  # noqa: F401
from tests.proxied.programs import free_port, key_pair, nginx, running
from tests.proxied.provider import SECRET, glewlwyd
from tests.support import ROOT


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    directory, front, back = tmp_path_factory.mktemp("site"), free_port(), free_port()
    url, log = f"https://127.0.0.1:{front}/runyard", directory / "runyard.log"
    key_pair(directory, "tls")
    with glewlwyd(directory, f"{url}/oidc/callback/") as provider:
        env = os.environ | {
            "DJANGO_SETTINGS_MODULE": "dashboard.settings",
            "NO_PROXY": "*",
            "no_proxy": "*",
            "RUNYARD_DATA_DIR": str(directory / "data"),
            "RUNYARD_PUBLIC_URL": url,
            "RUNYARD_OIDC_ISSUER": provider.issuer,
            "RUNYARD_OIDC_CLIENT_ID": "runyard",
            "RUNYARD_OIDC_CLIENT_SECRET": SECRET,
            "RUNYARD_OIDC_SCOPES": "openid",
            "RUNYARD_OIDC_SUPERUSER_GROUP": "platform",
        }
        with running([sys.executable, "-m", "tests.proxied.serve", str(back)], back, log, cwd=ROOT, env=env):
            yield SimpleNamespace(
                url=url,
                direct=f"http://127.0.0.1:{back}",
                provider=provider,
                env=env,
                log=log,
                certificate=str(directory / "tls.crt"),
                nginx=lambda strips: nginx(directory, front, f"http://127.0.0.1:{back}" + "/" * strips),
            )
    assert "Traceback" not in log.read_text()
    assert SECRET not in log.read_text()
