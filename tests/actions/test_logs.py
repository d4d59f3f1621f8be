"""Logs from the sandbox's API server, through the real ASGI server."""

import threading

import pytest
import urllib3
from django.db.models import F

from dashboard.accounts.models import Token
from dashboard.logs.backlog import MAX_LINES
from dashboard.logs.relay import relay
from jobs.browse import logs
from jobs.cluster import ClusterError
from jobs.formats.terminal import MAX_LINE
from jobs.models import Job
from sandbox.standins.logs import NOISE
from tests import builders as make
from tests.following import following
from tests.support import eventually


def readers():
    return [thread for thread in threading.enumerate() if thread.name.startswith("follow ")]


def test_pods_are_picked_up_shared_resumed_downloaded_and_let_go(yard, server, people):
    manifest = make.pytorch_job(initContainers=[{"name": "fetch", "image": "fetch:1"}])
    uid = make.uid(yard.create(manifest))
    job = eventually(lambda: Job.objects.filter(uid=uid).first())
    with following(server, people.viewer, job) as log, following(server, people.owner, job) as second:
        log.until("simulated", times=2)
        second.until("simulated", times=2)
        assert (log.state["containers"], len(readers())) == (["pytorch", "fetch"], 2)

        for feed in relay.feeds.values():
            feed._reader.close()  # The connection is lost.
        log.until("| loss", times=2)
        assert "\n".join(log.texts()).count("simulated") == 2

        with following(server, people.viewer, job, "pod=torch-worker-0&container=fetch") as init:
            assert {line[3] for line in init.until("Exited with code 0").lines} == {"torch-worker-0"}
        for query, notice in {
            "container=x": "no container x",
            "previous=true": "no previous attempt",
        }.items():
            with following(server, people.viewer, job, query) as empty:
                assert empty.until(notice).lines == []
    eventually(readers, [])

    def download(query):
        headers = {
            "Authorization": f"Bearer {Token(user=people.viewer.user).issue()}",
            "Accept": "text/plain",
        }
        return urllib3.request("GET", f"http://{server}/jobs/{uid}/log/download/?{query}", headers=headers)

    one = download("pod=torch-worker-0")
    assert one.headers["Content-Disposition"] == 'attachment; filename="torch-worker-0.log"'
    assert one.data.startswith(b"[sandbox]")
    found = "Loaded 1,281,167 training examples from 512 shards\n\n"
    assert download("search=loaded+1,281").data.decode() == (
        f"==> torch-master-0 <==\n{found}==> torch-worker-0 <==\n{found}"
    )
    assert download("previous=true").data.count(b"Cannot read the log") == 2
    assert [download(query).status for query in ("pod=other", "pod=torch-worker-0&container=x")] == [404, 409]

    job.pods().update(uid=F("name"))
    with pytest.raises(ClusterError, match="has gone"):  # The name now belongs to another pod.
        logs.tail(job)


def test_a_restart_is_followed_and_the_attempt_before_it_can_be_read(yard, server, people, monkeypatch):
    monkeypatch.setattr(logs, "MAX_BYTES", 200)  # Of a longer log, the end is kept.
    manifest = make.job(seconds=2, outcome="error", restartPolicy="OnFailure")
    manifest["spec"]["backoffLimit"] = 5
    job = yard.start(manifest)
    with following(server, people.viewer, job) as log:
        log.until("The container restarted.").until("simulated", times=2).until("Exited with code 1")
        assert "FloatingPointError" in logs.tail(job, previous=True).text
        with following(server, people.viewer, job, "previous=true") as before:
            before.until("FloatingPointError")


def test_a_flood_or_an_endless_line_piles_up_nowhere(yard, server, people):
    manifest = make.pytorch_job()
    for role, noise in {"Master": "flood", "Worker": "endless-line"}.items():
        replica = {"replicas": 1, "template": make.template("pytorch")}
        replica["template"]["metadata"]["annotations"][NOISE] = noise
        manifest["spec"]["pytorchReplicaSpecs"][role] = replica
    job = yard.start(manifest)
    with following(server, people.viewer, job) as log:
        log.until("x …").until("| loss")
        log.read()  # And stops reading.
        eventually(lambda: max(feed.backlog.end.count for feed in relay.feeds.values()) > 10 * MAX_LINES)
        with pytest.raises(TimeoutError):
            log.socket.recv(timeout=0)
        log.socket.send("more")
        assert len(log.read()["lines"]) <= MAX_LINES + 3
        assert any(text.startswith("Lines skipped") for text in log.texts())
        assert max(map(len, log.texts())) == MAX_LINE + 2
    eventually(readers, [])
