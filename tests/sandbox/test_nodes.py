import ssl
import time
from http.client import HTTPSConnection

import pytest

from jobs.cluster import ClusterError
from jobs.cluster.resource import PODS
from jobs.formats.objects import Json, dig, mapping
from sandbox import Sandbox
from sandbox.resources import NODES
from sandbox.standins import logs
from sandbox.standins.script import OUTCOME, RUN_SECONDS, STOP_SECONDS, script_of
from sandbox.standins.status import stamp
from tests.sandbox.team import Team, eventually


def state(team: Team, pod: Json, name: str) -> Json:
    return eventually(lambda: mapping(team.fresh(pod), "status", "containerStatuses", 0, "state", name))


def log(team: Team, pod: str, **query: str | int) -> str:
    with team.client.open("GET", PODS.path(team.name, pod, "log"), query=query) as reply:
        return reply.data.decode()


def test_pods_end_as_their_annotations_say(team: Team) -> None:
    expected = {
        "succeed": ("Succeeded", 0, "Completed", "Done"),
        "error": ("Failed", 1, "Error", "FloatingPointError"),
        "oom": ("Failed", 137, "OOMKilled", "Loaded"),
    }
    pods = {outcome: team.pod(outcome, {RUN_SECONDS: "0", OUTCOME: outcome}) for outcome in expected}
    for outcome, (phase, code, reason, last_words) in expected.items():
        ended = state(team, pods[outcome], "terminated")
        assert team.fresh(pods[outcome])["status"]["phase"] == phase
        assert (ended["exitCode"], ended["reason"]) == (code, reason)
        assert log(team, outcome, tailLines=1).startswith(last_words)


@pytest.mark.parametrize("value", ["", "soon", "-1", "nan", "inf"])
def test_a_senseless_annotation_counts_as_absent(value: str) -> None:
    annotations = dict.fromkeys((RUN_SECONDS, STOP_SECONDS, OUTCOME), value)
    assert script_of({"metadata": {"annotations": annotations}}) == script_of({})


def test_a_missing_image_backs_off_and_has_no_log(team: Team) -> None:
    pod = team.pod("typo", {}, image="does-not-exist:1")
    eventually(lambda: state(team, pod, "waiting")["reason"] == "ImagePullBackOff")
    with pytest.raises(ClusterError, match="waiting to start: trying and failing to pull image") as refusal:
        log(team, "typo")
    assert refusal.value.status == 400
    team.delete(pod)
    eventually(lambda: not team.objects(PODS))


def test_a_container_that_keeps_failing_backs_off(team: Team) -> None:
    pod = team.pod("flaky", {RUN_SECONDS: "0", OUTCOME: "error"}, restart="OnFailure")
    eventually(lambda: "back-off 10s" in state(team, pod, "waiting").get("message", ""))
    status = team.fresh(pod)["status"]
    assert (status["phase"], dig(status, "containerStatuses", 0, "restartCount")) == ("Running", 1)
    assert "Traceback" in log(team, "flaky", previous="true")


def test_a_pod_takes_its_time_to_stop(team: Team) -> None:
    pod = team.pod("slow", {STOP_SECONDS: "2"})
    team.running("slow")
    asked = time.monotonic()
    team.delete(pod)
    eventually(lambda: not team.objects(PODS), seconds=15)
    assert time.monotonic() - asked > 1


def test_logs_can_be_followed_and_cut(team: Team) -> None:
    team.pod("short", {RUN_SECONDS: "2"})
    eventually(lambda: dig(team.objects(PODS), 0, "status", "phase") != "Pending")
    whole = log(team, "short", follow="true")
    assert "simulated" in whole.splitlines()[0]
    assert "| loss " in whole
    assert whole == log(team, "short")
    assert log(team, "short", tailLines=2).splitlines() == whole.splitlines()[-2:]
    assert log(team, "short", tailLines=0) == ""
    assert log(team, "short", limitBytes=20) == whole[:20]


def test_the_log_of_a_long_run_is_bounded() -> None:
    pod = {
        "status": {"containerStatuses": [{"name": "main", "state": {"running": {"startedAt": stamp(1e9)}}}]}
    }
    assert 0 < b"".join(logs.stream(lambda: pod, "main", {})).count(b"\n") <= logs.KEPT_STEPS


def test_nodes_give_logs_only_to_the_api_server(cluster: Sandbox) -> None:
    port = dig(cluster.client.get(NODES, "", "gpu-1"), "status", "daemonEndpoints", "kubeletEndpoint", "Port")
    tls = ssl.create_default_context(cafile=cluster.control_plane.ca_file)
    node = HTTPSConnection("127.0.0.1", port, context=tls, timeout=10)
    node.request("GET", "/containerLogs/nlp/any/main")
    assert node.getresponse().status == 401
    node.close()
