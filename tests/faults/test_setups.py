"""Which processes may run together, and moving from one to several."""

import json
import signal
from contextlib import closing

import pytest

from sandbox.resources import JOBS
from tests import builders as make
from tests.faults.churn import Churn, state_of
from tests.faults.conftest import gateway_to, write_kubeconfig
from tests.faults.site import PASSWORD, Site
from tests.support import eventually


@pytest.fixture
def kubeconfig(plane, tmp_path):
    with gateway_to(plane) as main, gateway_to(plane) as twin, gateway_to(plane) as hanging:
        hanging.mode = "hanging"
        servers = {"main": main.url, "twin": twin.url, "hanging": hanging.url}
        yield write_kubeconfig(tmp_path / "kubeconfig", plane.own_token, **servers)


@pytest.mark.parametrize(
    ("command", "variables", "said"),
    [
        ("web", {"RUNYARD_REDIS_URL": "redis://127.0.0.1:1"}, "RUNYARD_DATABASE_URL"),
        ("mirror", {"RUNYARD_DATABASE_URL": "postgresql://127.0.0.1:1/x"}, "RUNYARD_REDIS_URL"),
        ("up", {"RUNYARD_DATABASE_URL": "mysql://me:hunter2@db/x"}, "postgresql://"),
    ],
)
def test_a_setup_that_cannot_work_is_refused(tmp_path, command, variables, said):
    done = Site(tmp_path, tmp_path / "none").command(command, **variables)
    assert (done.returncode, said in done.stderr) == (1, True)
    assert "hunter2" not in done.stderr
    assert "Traceback" not in done.stderr


def test_one_process_survives_kills_and_then_moves_to_postgresql(plane, postgres, kubeconfig, tmp_path):
    def truth():
        return {make.uid(job): state_of(job) for job in plane.client.objects(JOBS)}

    def stored(site):
        return dict(site.ask("SELECT uid, state FROM jobs_job WHERE deleted_at IS NULL AND kind = 'Job'"))

    url = postgres.create("moved")
    with Site(tmp_path, kubeconfig) as old, Site(tmp_path, kubeconfig, url) as new:
        odd = plane.client.create(JOBS, make.job("odd", owner="nul\0and\\u0000")).object
        with Churn(plane.client, seed=8):
            old.start("up").wait_until_ready().stop(signal.SIGKILL)
            first = old.start("up").wait_until_ready()
        eventually(lambda: stored(old), truth())
        token = old.command("token", "admin").stdout.strip()

        def answers(server):
            paths = (
                "jobs/?limit=500",
                f"jobs/{make.uid(odd)}/timeline/",
                "usage/?until=2020-01-01",
                "audit/",
            )
            said = [server.request(f"/api/v1/{path}", Authorization=f"Bearer {token}") for path in paths]
            assert {each.status for each in said} == {200}
            return said[0].json()["results"], said[1].json()["results"][0]

        before = answers(first)
        assert "already running" in new.command("import_sqlite").stderr
        assert first.stop() == 0
        with closing(old.connect()) as sqlite, sqlite:  # As if retention had removed the newest rows.
            sqlite.execute("UPDATE sqlite_sequence SET seq = 5000 WHERE name = 'jobs_job'")
        assert "Copied" in (done := new.command("import_sqlite")).stdout, done.stderr
        for table in ("jobs_usagebucket", "jobs_transition", "jobs_manifest"):
            assert (
                new.ask(f"SELECT count(*) FROM {table}") == old.ask(f"SELECT count(*) FROM {table}") != [(0,)]
            )
        second = new.start("up").wait_until_ready()
        assert answers(second) == before
        plane.client.create(JOBS, make.job("later"))
        eventually(lambda: stored(new), truth())
        assert new.ask("SELECT name FROM jobs_job WHERE id > 5000") == [("later",)]
        assert "RUNYARD_REDIS_URL" in new.command("up", "--port", "0").stderr  # A second, with no Redis.
        assert "already used" in new.command("import_sqlite").stderr


def test_a_cluster_that_hangs_or_is_named_twice_harms_no_other(plane, kubeconfig, tmp_path):
    with Site(tmp_path, kubeconfig) as site:
        up = site.start(
            "up", RUNYARD_CONTEXTS="hanging,main,twin", RUNYARD_NAMESPACES="nlp,vision"
        ).wait_until_ready()
        for namespace in ("speech", "nlp", "vision"):
            plane.client.create(JOBS, make.job("scoped", namespace))
        eventually(lambda: site.ask("SELECT namespace FROM jobs_job ORDER BY 1"), [("nlp",), ("vision",)])
        troubles = eventually(
            lambda: (
                len(found := site.ask("SELECT trouble FROM jobs_cluster WHERE trouble != '' ORDER BY 1")) == 2
                and found
            )
        )
        assert "the same cluster as" in troubles[0][0]
        assert up.request("/metrics").status == 401
        assert (up.metric("runyard_cluster_up"), up.metric("runyard_jobs")) == (1, 2)
        up.sign_in("admin", PASSWORD)
        assert "hanging" in up.request("/cluster/").data.decode()
        assert up.stop() == 0
        assert all(json.loads(line)["time"] for line in up.log.read_text().splitlines())
