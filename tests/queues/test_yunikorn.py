"""Against a recording of YuniKorn's core, served over HTTP on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from jobs.cluster.connection import Connection
from jobs.mirror.polls import Polls
from jobs.mirror.sources import RowUpdate
from jobs.mirror.store import Complete, Report
from jobs.models import Cluster, Job, Pod, Queue
from tests import builders as make
from tests.builders import stored, uid
from tests.support import recording


@pytest.fixture
def poll(feed):
    """Serves the replies that followed an action, and polls once."""
    replies = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in replies else 503)
            self.end_headers()
            self.wfile.write(json.dumps(replies.get(self.path)).encode())

        def log_message(self, *arguments):
            pass

    store = feed.store
    handlers = {
        RowUpdate: lambda update: store.update([update]),
        Complete: store.complete,
        Report: store.report,
    }
    polls = Polls(feed.cluster.id, Connection(None, set()), lambda work: handlers[type(work)](work))

    def after(words):
        replies.clear()
        lines = recording("yunikorn")
        start = next((n for n, line in enumerate(lines) if words in line.get("action", "")), len(lines))
        for line in lines[start + 1 : start + 6]:
            replies[line["path"]] = line["body"]
        polls.poll()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Cluster.objects.update(yunikorn_url=f"http://127.0.0.1:{server.server_port}")
        yield after
        server.shutdown()


def submitted(feed, name):
    job = stored(make.job(name))
    pod = make.pod(job, phase="Pending")
    pod["metadata"]["labels"] = {"applicationId": name}
    feed(job, pod)
    return job


def test_a_gang_is_seen_gathering_and_its_placeholders_are_no_workers(feed, people, poll):
    job = submitted(feed, "resnet")
    placeholder = make.pod(job, "tg-resnet-worker-1")
    placeholder["metadata"]["annotations"] = {"yunikorn.apache.org/placeholder": "true"}
    feed(placeholder)
    poll("submit the gang resnet")
    shown = people.viewer.get(f"/api/v1/jobs/{uid(job)}/").json()
    assert (shown["state"], shown["queue"], shown["gang"]) == (
        "Pending",
        "root.research.vision",
        {"reserved": 2, "size": 4},
    )
    assert (shown["message"], Pod.objects.count()) == (
        "Its gang has 2 of 4 pods reserved, and lacks 4 GPU.",
        1,
    )
    assert "2 of 4 reserved" in people.viewer.get(f"/jobs/{uid(job)}/").text
    quotas = people.viewer.get("/api/v1/queues/yunikorn:root.research/").json()["quotas"]
    assert {each["resource"]: (each["used"], each["free"]) for each in quotas} == {
        "nvidia.com/gpu": (8, 4),
        "cpu": (16, 80),
        "memory": (64 * 2**30, 704 * 2**30),
    }
    holders = people.viewer.get("/api/v1/queues/yunikorn:root/holders/").json()["results"]
    assert sorted((each["gpus"], str(each["name"])) for each in holders) == [(4, "None"), (4, "resnet")]


def test_a_starved_gang_is_queued_and_a_rejected_one_hopeless(feed, people, poll):
    starved, huge = submitted(feed, "starved"), submitted(feed, "llm-huge")
    poll("submit the gang starved")
    shown = people.viewer.get(f"/api/v1/jobs/{uid(starved)}/").json()
    assert (shown["state"], shown["position"]) == ("Queued", 1)
    assert shown["message"] == "Short of quota: it needs 4 GPU, and 0 are free."
    assert people.viewer.get(f"/api/v1/jobs/{uid(huge)}/").json()["hopeless"]
    poll("starved and the rest")
    assert Job.objects.get(name="starved").state == "Pending"


def test_an_outage_is_shown_and_loses_nothing(people, poll, monkeypatch):
    poll("start with two nodes")
    poll("an outage")
    page = people.viewer.get("/queues/").text
    assert ("YuniKorn answered HTTP 503" in page, "root.research.speech" in page) == (True, True)
    monkeypatch.setattr("jobs.cluster.yunikorn.MAX_BYTES", 100)
    poll("start with two nodes")
    assert "answer is over" in people.viewer.get("/queues/").text
    Cluster.objects.update(yunikorn_url="")
    poll("")
    assert not Queue.objects.filter(deleted_at=None).exists()
