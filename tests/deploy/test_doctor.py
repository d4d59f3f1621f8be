"""What the doctor finds with no cluster. tests/actions/test_install.py gives it one."""

import os
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import yaml
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from dashboard.settings.sign_in import Provider
from tests.deploy.doctor import doctor
from tests.support import ROOT


@pytest.fixture(autouse=True)
def no_cluster(db, monkeypatch, tmp_path):
    monkeypatch.delenv("KUBECONFIG")
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def refusing():
    """An address of ours where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_warnings_fail_only_when_strict(settings):
    settings.PUBLIC_URL = "http://example.org"
    code, said = doctor()
    assert code == 0
    for words in ("is migrated", "No superuser", "in the clear", "would start the sandbox"):
        assert words in said
    assert doctor("--strict")[0] == 1


def test_it_reports_migrations_and_applies_none():
    recorded = MigrationRecorder(connection).migration_qs
    recorded.filter(app="sessions").delete()
    code, said = doctor()
    assert (code, "runyard migrate" in said) == (1, True)
    recorded.create(app="jobs", name="9999_future")
    assert "newer Runyard" in doctor()[1]
    recorded.delete()
    assert "is empty" in doctor()[1]
    assert not recorded.exists()


def test_a_database_that_is_down_hides_no_other_finding(refusing):
    env = os.environ | {"RUNYARD_DATABASE_URL": f"postgresql://me:hunter2@{refusing}/runyard"}
    done = subprocess.run(
        [sys.executable, ROOT / "manage.py", "doctor"], env=env, capture_output=True, text=True
    )
    assert (done.returncode, "refused" in done.stdout, "checks pass" in done.stdout) == (1, True, True)
    assert "hunter2" not in done.stdout + done.stderr


@pytest.mark.parametrize("url", ["redis://:hunter2@{}/0", "redis://me:hunter2/x@{}", "hunter2@{}"])
def test_a_bad_redis_is_reported_without_its_password(settings, refusing, url):
    settings.REDIS_URL = url.format(refusing)
    code, said = doctor()
    assert (code, "redis" in said.lower(), "hunter2" in said) == (1, True, False)


def test_the_provider_must_answer_as_the_issuer(settings, tmp_path):
    document = tmp_path / ".well-known" / "openid-configuration"
    document.parent.mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as provider:
        threading.Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        settings.OIDC = Provider(f"http://127.0.0.1:{provider.server_port}", "runyard", "hunter2")
        assert "provider cannot be used: 404" in doctor()[1]
        document.write_text('{"issuer": "https://id.example.org"}')
        assert "but the provider says" in doctor()[1]
        document.write_text(f'{{"issuer": "{settings.OIDC.issuer}/"}}')
        assert doctor()[0] == 0
        provider.shutdown()


def test_an_https_address_brings_the_deployment_checks(settings):
    settings.SESSION_COOKIE_SECURE = False
    assert "security.W012" not in doctor()[1]
    settings.PUBLIC_URL = "https://example.org"
    code, said = doctor()
    assert (code, "security.W012" in said) == (1, True)


def test_each_cluster_is_reported_without_its_credentials(tmp_path, refusing):
    kubeconfig = tmp_path / "kubeconfig"
    contexts = [{"name": name, "context": {"cluster": "c", "user": "u"}} for name in ("east", "west")]
    content = {
        "current-context": "east",
        "contexts": contexts,
        "clusters": [{"name": "c", "cluster": {"server": f"https://me:hunter2@{refusing}"}}],
        "users": [{"name": "u", "user": {"token": "hunter2"}}],
    }
    kubeconfig.write_text(yaml.safe_dump(content))
    code, said = doctor("--kubeconfig", kubeconfig, "--context", "east", "--context", "west")
    assert (code, said.count("no answer from"), "hunter2" in said) == (1, 2, False)
    assert said.count("the same server") == 1
    kubeconfig.write_text("token: hunter2: [")
    code, said = doctor("--kubeconfig", kubeconfig)
    assert (code, "Cannot use the kubeconfig" in said, "hunter2" in said) == (1, True, False)
