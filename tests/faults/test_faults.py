"""After each fault the database equals the cluster, a page equals the database, and nothing is doubled."""

import json
import random
import signal
import socket
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing
from http.server import ThreadingHTTPServer
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
import urllib3
from playwright.sync_api import expect

from jobs.cluster import ClusterError, crons
from jobs.cluster.resource import CRDS
from sandbox import crds
from sandbox.resources import CRONS, JOBS, PYTORCH_JOBS
from tests import builders as make
from tests.browser.conftest import browser  # noqa: F401
from tests.faults.churn import Churn, state_of
from tests.faults.conftest import (
    ACCOUNTS,
    EVERYTHING,
    ROLES,
    gateway_to,
    new_token,
    write_kubeconfig,
)
from tests.faults.site import PASSWORD, OpenPage, Site, socket_to
from tests.gateway import Gateway
from tests.notifications.conftest import Hook
from tests.support import EVERY_FAULT, eventually

PAGE = "/jobs/?search=churn&limit=30"
_SUBSCRIBE = """
from jobs.notifications.models import *
hook = Destination.objects.create(name="hook", url="json://127.0.0.1:{port}/", service="JSON")
Subscription.objects.create(user=User.objects.get(), destination=hook, namespace="speech",
    events=["failed"], since=timezone.now())
"""


class World:
    def __init__(self, site, plane, gateway, running):
        self.site, self.plane, self.gateway, self.client = site, plane, gateway, plane.client
        self.mirrors = [site.start("mirror"), site.start("mirror")]
        self.web = site.start("web").wait_until_ready()
        self.web.sign_in("admin", PASSWORD)
        self.hook = running.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Hook))
        self.hook.got, self.hook.status, self.hook.answering = [], 200, threading.Event()
        self.hook.answering.set()
        threading.Thread(target=self.hook.serve_forever, daemon=True).start()
        running.callback(self.hook.shutdown)
        assert not site.command("shell", "-c", _SUBSCRIBE.format(port=self.hook.server_port)).stderr
        crons.install(self.client)
        eventually(lambda: "Cron" in str(self.client.request("GET", f"/apis/{CRONS.api_version}")))
        cron = make.cron("often", run=make.job(), concurrencyPolicy="Replace")
        cron = self.client.create(CRONS, cron).object
        self.page = OpenPage(self.web, PAGE)
        running.callback(lambda: self.page.socket.close())
        self.churn = running.enter_context(Churn(self.client, seed=7, cron=cron))

    def leader(self):
        (found,) = eventually(
            lambda: [each for each in self.mirrors if each.metric("runyard_leader")], seconds=60
        )
        return found

    def runs(self):
        return [slot for (slot,) in self.site.ask("SELECT slot_at FROM jobs_job WHERE slot_at IS NOT NULL")]

    def stored(self, clause="AND deleted_at IS NULL"):
        return dict(self.site.ask(f"SELECT uid, state FROM jobs_job WHERE name LIKE 'churn-%' {clause}"))

    def check(self, seconds=60):
        runs = len(self.runs())
        eventually(lambda: len(self.runs()) > runs, seconds=seconds)
        with self.churn.pause:
            jobs = [each for each in self.client.objects(JOBS) if make.uid(each) in self.churn.states]
            truth = {make.uid(job): state_of(job) for job in jobs}
            eventually(
                lambda: {uid: state for uid, state in self.stored().items() if uid in self.churn.states},
                truth,
                seconds,
            )
            newest = "ORDER BY created_at DESC, id DESC LIMIT 30"
            eventually(lambda: self.page.rows() == self.stored(newest))
            self._check_history()
        assert len(set(slots := self.runs())) == len(slots)
        assert max(Counter(each["title"] for each in self.hook.got).values(), default=1) == 1

    def _check_history(self):
        seen = defaultdict(list)
        joined = "jobs_transition t JOIN jobs_job j ON j.id = t.job_id"
        for uid, state in self.site.ask(f"SELECT j.uid, t.state FROM {joined} ORDER BY t.id"):
            seen[uid].append(state)
        for uid, happened in self.churn.states.items():
            assert all(one != other for one, other in pairwise(seen[uid]))
            remaining = iter(happened)
            assert all(
                state in remaining for state in seen[uid] if state not in ("Cancelled", "Lost", "Running")
            ), uid
        for table in ("jobs_tally", "jobs_profile", "jobs_cohort"):
            tallied = f"SELECT state, SUM(jobs) FROM {table} GROUP BY state HAVING SUM(jobs) != 0"
            assert not self.site.ask(f"{tallied} EXCEPT SELECT state, COUNT(*) FROM jobs_job GROUP BY state")


@pytest.fixture(scope="module")
def world(plane, postgres, redis, tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    with ExitStack() as running:
        gateway = running.enter_context(gateway_to(plane))
        kubeconfig = write_kubeconfig(directory / "kubeconfig", plane.own_token, main=gateway.url)
        site = running.enter_context(Site(directory, kubeconfig, postgres.create("faults"), redis.url))
        made = World(site, plane, gateway, running)
        made.check()
        yield made
    plane.client.delete(CRONS, "speech", "often", make.uid(plane.client.get(CRONS, "speech", "often")))


def test_killing_the_mirror_in_the_middle_of_a_batch(world):
    chance = random.Random(7)
    for _ in range(20 if EVERY_FAULT else 1):
        leader = world.leader()
        table = chance.choice(("jobs_transition", "jobs_tally", "jobs_manifest", "jobs_usagebucket"))
        time.sleep(chance.random())
        with closing(world.site.connect()) as blocker:
            # The batch has written its jobs by the time that it reaches this table.
            blocker.execute(f"LOCK TABLE {table} IN SHARE MODE")
            eventually(lambda: world.site.ask("SELECT 1 FROM pg_locks WHERE NOT granted"))
            if EVERY_FAULT and chance.random() < 0.5:  # Or somewhere in the rest of it.
                blocker.rollback()
            leader.stop(signal.SIGKILL)
        world.mirrors[world.mirrors.index(leader)] = world.site.start("mirror")
        assert world.web.request("/readyz").status == 200
        world.check()


def test_a_leader_that_wakes_after_a_takeover_writes_nothing(world):
    frozen = world.leader()
    (other,) = (each for each in world.mirrors if each is not frozen)
    frozen.child.send_signal(signal.SIGSTOP)
    try:
        world.check()
    finally:
        frozen.child.send_signal(signal.SIGCONT)
    eventually(lambda: frozen.metric("runyard_leader"), 0)
    assert world.leader() is other
    world.check()


def test_a_web_process_with_another_secret_key_is_refused(world):
    assert (
        "RUNYARD_SECRET_KEY" in world.site.command("web", "--port", "0", RUNYARD_SECRET_KEY="k" * 50).stderr
    )


def test_restarting_postgresql(world, postgres):
    postgres.stop()
    try:
        time.sleep(2)
        assert urllib3.request("GET", f"{world.web.url}/healthz").status == 200
    finally:
        postgres.start()
    world.check()


def test_pages_follow_while_redis_is_away_and_after_it_is_back(world, redis):
    redis.stop()
    world.check()
    redis.start()
    world.check()
    eventually(lambda: world.web.metric("runyard_channel_layer_up"), 1)


def test_a_storm_of_429s(world):
    world.gateway.cut("busy")
    eventually(lambda: world.gateway.refused > 30)
    assert world.leader().metric("runyard_watch_errors_total")
    world.gateway.mode = "open"
    world.check()


def test_restarting_the_api_server_after_a_compaction(world, plane):
    world.gateway.cut("closed")
    _, version = next(world.client.pages(JOBS))
    time.sleep(0.5)
    with world.churn.pause:
        plane.stop_apiserver()
        plane.start_apiserver("--etcd-compaction-interval=500ms")

    def is_compacted():
        try:
            world.client.request(
                "GET", JOBS.path(), query={"resourceVersion": version, "resourceVersionMatch": "Exact"}
            )
        except ClusterError as error:
            return error.status == 410
        return False

    eventually(is_compacted)
    world.gateway.mode = "open"
    world.check()
    assert world.gateway.expired


def test_a_right_withdrawn_keeps_the_rows(world):
    def allow(rules):
        world.client.patch(ROLES, "", "runyard", make.uid(world.plane.role), {"rules": rules})

    state = "SELECT state FROM jobs_kindstatus WHERE source = 'Job.batch'"
    allow([EVERYTHING[0] | {"apiGroups": ["", "apps.kubedl.io", "apiextensions.k8s.io"]}])
    time.sleep(0.5)
    world.gateway.cut("open")
    eventually(lambda: world.site.ask(state), [("forbidden",)])
    kept = world.stored()
    time.sleep(1)
    assert world.stored() == kept != {}
    allow(EVERYTHING)
    world.check()


def test_a_crd_removed_and_installed_again(world):
    def states():
        return world.site.ask(
            "SELECT name, deleted_at IS NULL FROM jobs_job WHERE kind = 'PyTorchJob' ORDER BY id"
        )

    world.client.create(PYTORCH_JOBS, make.pytorch_job("before"))
    eventually(states, [("before", True)])
    crd = world.client.get(CRDS, "", "pytorchjobs.kubeflow.org")
    world.client.delete(CRDS, "", crd["metadata"]["name"], make.uid(crd))
    eventually(lambda: world.client.find(CRDS, "", crd["metadata"]["name"]), {})
    eventually(states, [("before", False)])
    crds.install(world.client)
    world.client.create(PYTORCH_JOBS, make.pytorch_job("after"))
    eventually(states, [("before", False), ("after", True)])
    world.check()


def test_many_sockets_and_one_that_stops_reading(world, postgres):
    small = socket.socket()
    small.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    small.connect(("127.0.0.1", urlsplit(world.web.url).port))
    with ExitStack() as opened:
        deaf = opened.enter_context(socket_to(world.web, sock=small, max_queue=1, close_timeout=0))
        for _ in range(100):
            deaf.send(json.dumps({"url": "/jobs/?limit=500"}))
            other = opened.enter_context(socket_to(world.web, max_queue=None))
            other.send(json.dumps({"url": PAGE}))
            other.recv(30)
        assert world.web.metric("runyard_sockets") >= 101
        ((connections,),) = postgres.ask("SELECT count(*) FROM pg_stat_activity WHERE datname = 'faults'")
        assert connections <= 3 * 21
        world.check()


@pytest.mark.slow
def test_a_watch_that_goes_silent(world):
    world.gateway.silence()
    world.check(seconds=150)


@pytest.mark.slow
def test_a_token_revoked_and_rotated(world, plane):
    account = world.client.get(ACCOUNTS, "default", "runyard")
    world.client.delete(ACCOUNTS, "default", "runyard", make.uid(account))
    eventually(lambda: world.site.ask("SELECT 1 FROM jobs_cluster WHERE trouble != ''"), seconds=60)
    world.gateway.cut("open")
    plane.own_token = new_token(plane)
    write_kubeconfig(world.site.directory / "kubeconfig", plane.own_token, main=world.gateway.url)
    world.check()


@pytest.mark.slow
def test_a_browser_offline_for_a_minute(world, browser):  # noqa: F811
    with Gateway(urlsplit(world.web.url).port) as network, browser.new_page() as page:
        page.goto(f"{network.url}{PAGE}")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("#connection")).to_have_text("Live")
        network.mode = "closed"
        network.silence()
        page.wait_for_timeout(60_000)
        expect(page.locator("#offline")).to_be_visible()
        network.cut("open")
        world.check()
        with world.churn.pause:
            eventually(
                lambda: (
                    page.locator("#rows .state").all_inner_texts() == list((world.page.rows() or {}).values())
                )
            )
            expect(page.locator("#connection")).to_have_text("Live")


def test_a_graceful_stop_hands_over_and_every_failure_was_announced_once(world):
    leader = world.leader()
    assert leader.stop() == 0
    world.mirrors.remove(leader)
    world.check()
    with world.churn.pause:
        unsure = "SELECT title FROM notifications_message WHERE state IN ('sending', 'unconfirmed')"
        names = [name for (name,) in world.site.ask("SELECT name FROM jobs_job WHERE state = 'Failed'")]
        assert names

        def untold():
            told = str([each["title"] for each in world.hook.got] + world.site.ask(unsure))
            return [name for name in names if name not in told]

        eventually(untold, [])
    for process in world.site.processes:
        for line in process.log.read_text().splitlines():
            assert json.loads(line)["level"]
            assert all(secret not in line for secret in (PASSWORD, world.plane.own_token))
