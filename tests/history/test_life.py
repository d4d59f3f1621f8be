from dataclasses import replace
from datetime import timedelta
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from jobs.browse.lives import lives
from jobs.cluster import ClusterError
from jobs.history.life import Phase, Step, life_of
from jobs.kinds.facts import State
from jobs.kinds.pods import read_pod
from jobs.mirror.heartbeat import Heartbeat
from jobs.mirror.tails import Tails
from jobs.models import AuditEntry, Job, LogTail, WarningEvent
from tests import builders as make
from tests.history.conftest import START, crashed, holds, stamp
from tests.support import eventually


def warning(about, hours, reason="FailedScheduling", **fields):
    subject = {key: about[key] for key in ("apiVersion", "kind")} | about["metadata"]
    metadata = {"name": "event", "namespace": about["metadata"]["namespace"]}
    said = {
        "involvedObject": subject,
        "reason": reason,
        "message": "<b>no room</b>",
        "firstTimestamp": stamp(hours),
    }
    return make.stored({"apiVersion": "v1", "kind": "Event", "metadata": metadata, **said, **fields})


def test_the_timeline_merges_states_warnings_actions_and_gaps(run, feed, people, clock):
    job = run().start(1)
    early = make.pod(job.job, "early", "Pending")
    feed(warning(early, 1.5, count=3))
    feed(early, warning(job.pod, 1.6))
    AuditEntry.about(
        job.row,
        username="owner",
        action="priority",
        before="low",
        after="high",
        at=START + timedelta(hours=2),
    ).save()
    for hours in (3, 4):
        clock.now = START + timedelta(hours=hours)
        Heartbeat(feed.cluster.id).beat({})
    job.finish(5)
    moments = people.viewer.get(f"/api/v1/jobs/{job.row.uid}/timeline/").json()["results"]
    assert [(each["state"] or each["type"], each["at"]) for each in moments] == [
        ("Queued", stamp(0)),
        ("Pending", stamp(1)),
        ("Running", stamp(1)),
        ("warning", stamp(1.5)),
        ("action", stamp(2)),
        ("gap", stamp(3)),
        ("Succeeded", stamp(5)),
    ]
    assert (moments[3]["count"], moments[5]["until"]) == (4, stamp(4))
    page = people.viewer.get(job.row.get_absolute_url()).text
    assert all(each in page for each in ("early: &lt;b&gt;no room", "From low to high", 'class="away"'))


def test_an_expired_warning_is_kept_only_if_it_was_a_jobs(run, feed):
    ours, stray = warning(run().job, 1), warning(make.pod(make.stored(make.job())), 1)
    feed(ours, stray)
    feed(ours, stray, deleted=True)
    assert list(WarningEvent.objects.values_list("uid", flat=True)) == [make.uid(ours)]


def test_a_pod_that_its_queue_stopped_is_not_the_cause(run, feed, people):
    job = run().start(1)
    stopped = crashed(job.job, "stopped", 2, "Error", 143)
    stopped["metadata"]["deletionTimestamp"] = stamp(2)
    feed(stopped)
    assert people.viewer.get(f"/api/v1/jobs/{job.row.uid}/").json()["postmortem"] is None
    feed(crashed(job.job, "worker-0", 2.001, "Error", 1), crashed(job.job, "worker-3", 2))
    job.finish(2.002, "Failed")._send(3)
    found = people.viewer.get(f"/api/v1/jobs/{job.row.uid}/").json()["postmortem"]
    assert (found["pod"], found["exit_code"], found["log_missed"]) == ("worker-3", 137, "Its log was missed.")


def test_a_preemption_by_the_scheduler_counts(run):
    job = run().start(1)
    job.pod["metadata"]["deletionTimestamp"] = stamp(2)
    job.pod["status"]["conditions"] = [holds("DisruptionTarget", 2, "PreemptionByScheduler")]
    job.job["status"] = {}
    job._send(2, job.pod, job.job)
    assert (job.row.state, job.row.preemptions) == ("Pending", 1)


def test_a_gang_that_the_scheduler_takes_is_preempted_once_and_stops_counting(feed, clock):
    job = make.stored(make.pytorch_job(gpus=4), creationTimestamp=stamp(0)) | {
        "status": {"conditions": [holds("Running", 0)]}
    }
    pods = [make.pod(job, name) for name in "ab"]
    feed(*pods, job)
    clock.now += timedelta(hours=2)
    for pod in pods:
        pod["metadata"]["deletionTimestamp"] = stamp(2)
        pod["status"]["conditions"] = [holds("DisruptionTarget", 2, "PreemptionByScheduler")]
        feed(pod, deleted=True)
    stuck = make.pod(job, "a", "Pending", conditions=[holds("PodScheduled", 2, "Unschedulable", "False")])
    stuck["metadata"]["creationTimestamp"] = stamp(2)
    feed(stuck)
    clock.now += timedelta(hours=10)
    (life,) = lives([feed.job(job)]).values()
    assert (life.preemptions, life.gpu_hours, life.wait_hours) == (1, 16, 10)


def test_a_saved_log_survives_a_refusal_and_a_later_miss(transactional_db, feed):
    answers = [ClusterError(429, "busy"), "the cause", ClusterError(404, "gone")]
    client, pod = (
        mock.Mock(log_end=mock.Mock(side_effect=answers)),
        crashed(make.stored(make.job()), "worker", 2),
    )
    tails = Tails(feed.cluster.id, client)
    tails.notice(read_pod(pod), "job", pod)
    eventually(LogTail.objects.exists)
    tails.notice(replace(read_pod(pod), failed_at=START + timedelta(hours=3)), "job", pod)
    eventually(lambda: client.log_end.call_count, 3)
    tails.stop()
    assert LogTail.objects.get().text == "the cause"


def test_a_suspension_seen_late_has_the_clusters_time(feed, clock):
    job = make.stored(make.job(), creationTimestamp=stamp(0))
    feed(job)
    clock.now += timedelta(days=1)
    feed(job | {"spec": job["spec"] | {"suspend": True}, "status": {"conditions": [holds("Suspended", 2)]}})
    assert feed.job(job).state_since == START + timedelta(hours=2)


def test_a_failure_that_is_taken_back_is_not_a_suspension():
    states = (State.RUNNING, State.FAILED, State.RUNNING)
    steps = [Step(state, "", START + timedelta(hours=hour), 1, 1) for hour, state in enumerate(states)]
    life = life_of(Job(created_at=START), steps, START + timedelta(hours=3))
    assert [spell.phase for spell in life.spells] == ["running", "failed", "running"]


moments = st.integers(0, 1000).map(lambda seconds: START + timedelta(seconds=seconds))
steps = st.builds(
    Step, st.sampled_from(State), st.sampled_from(["", "Preempted"]), moments, st.integers(0, 8), st.just(1)
)


@given(st.lists(steps, min_size=1), st.none() | moments)
def test_spells_follow_one_another_without_gap_or_overlap(steps, started_at):
    life = life_of(Job(created_at=START, started_at=started_at), steps, START + timedelta(seconds=1000))
    edges = [int(START.timestamp()), *(spell.end for spell in life.spells)]
    assert [spell.start for spell in life.spells] == edges[:-1]
    assert life.seconds(*Phase) <= 1000
    assert life.preempted_gpu_hours <= life.gpu_hours
