"""What the pages tell someone who is new, lost or without the right."""

import pytest

from jobs.kinds.registry import key_of
from jobs.mirror.store import Report
from jobs.models import Cluster, Grant, SyncState
from jobs.queues import kueue
from jobs.schedules.crd import Runner
from tests import builders as make
from tests.builders import stored, uid
from tests.conftest import Feed
from tests.queues.test_waiting import queued


def part(response, id_):
    return response.context["live"].parts[id_]


def test_an_error_page_keeps_the_navigation_for_those_signed_in(feed, people, client):
    missing, refused = people.owner.get("/jobs/gone/"), people.viewer.get("/admin/auth/user/")
    assert (missing.status_code, refused.status_code) == (404, 403)
    assert all("Sign out" in each.text for each in (missing, refused))
    assert ("/jobs/new/" in missing.text, "/jobs/new/" in refused.text) == (True, False)
    assert "Sign out" not in client.get("/nothing-here/").text


def test_an_empty_overview_offers_the_first_steps_that_one_may_take(feed, people):
    steps = ("Submit a job", "Let your team in", "See what is installed")
    for person, offered in ((people.admin, steps), (people.owner, steps[::2]), (people.viewer, steps[2:])):
        start = part(person.get("/"), "start")
        assert tuple(step for step in steps if step in start) == offered
    feed(stored(make.job()))
    assert "No jobs yet" not in people.admin.get("/").text


@pytest.mark.parametrize("state", [SyncState.LOADING, SyncState.FORBIDDEN, SyncState.FAILING])
def test_the_overview_does_not_call_a_cluster_empty_that_it_has_not_read(feed, people, state):
    feed.store.report(Report(key_of(make.job()), state))
    assert "No jobs yet" not in people.admin.get("/").text


def test_a_job_that_can_never_fit_is_not_up_next(feed, people):
    queue = stored(make.cluster_queue())
    queue["status"]["pendingWorkloads"] = 2
    feed(queue, stored(make.local_queue()))
    queued(feed, "huge", priority=10, gpus=16)
    queued(feed, "modest", gpus=1)
    next_ = part(people.admin.get("/"), "next")
    assert ("huge" in next_, "modest" in next_, "2nd in line" in next_) == (False, True, True)


def test_a_cron_that_runyard_will_not_run_is_not_up_next(feed, people):
    Cluster.objects.update(cron_runner=Runner.RUNYARD)
    unknown = make.pytorch_job() | {"kind": "Unheard"}
    feed(stored(make.cron("refused", run=unknown)), stored(make.cron("sound")))
    next_ = part(people.admin.get("/"), "next")
    assert ("refused" in next_, "sound" in next_) == (False, True)


def test_a_page_without_buttons_says_who_may_act(feed, people):
    job, schedule = stored(make.job(owner="owner")), stored(make.cron_job())
    feed(job, schedule)
    for url in (f"/jobs/{uid(job)}/", f"/schedules/{uid(schedule)}/"):
        assert "an operator of speech may suspend or change it" in people.teammate.get(url).text
        assert "may suspend" not in people.operator.get(url).text


def test_pods_are_in_the_order_of_their_numbers(feed, people):
    job = stored(make.job())
    feed(job, make.pod(job, "worker-10"), make.pod(job, "worker-2"))
    pods = part(people.viewer.get(f"/jobs/{uid(job)}/"), "pods")
    assert pods.index("worker-2") < pods.index("worker-10")
    listed = people.viewer.get(f"/api/v1/jobs/{uid(job)}/pods/").json()["results"]
    assert [pod["name"] for pod in listed] == ["worker-2", "worker-10"]


def test_the_queues_leave_out_the_priority_classes_of_kubernetes_itself(feed, people):
    kind = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "value": 1}
    feed(*(stored(kind | {"metadata": {"name": name}}) for name in ("urgent", "system-node-critical")))
    classes = part(people.admin.get("/queues/"), "classes")
    assert ("urgent" in classes, "system-node-critical" in classes) == (True, False)


def priority_class(name, value):
    kind = {"apiVersion": f"{kueue.GROUP}/v1beta2", "kind": kueue.PRIORITY_CLASS.kind}
    return stored(kind | {"metadata": {"name": name}, "value": value})


def test_the_form_offers_a_member_their_classes_though_they_may_view_everything(feed, people):
    feed(priority_class("normal", 1000), priority_class("urgent", 1001))
    Grant.objects.create(user=people.owner.user, role="viewer", namespace="*")
    assert list(people.owner.get("/jobs/new/").context["f"]["priority_class"]["options"]) == ["", "normal"]


def test_only_a_class_of_pods_is_reserved_by_its_name(feed, people):
    feed(priority_class("system-tests", 1))
    assert "system-tests" in people.owner.get("/jobs/new/").text


def test_the_form_names_the_frameworks_that_are_not_installed(feed, people):
    assert "PyTorch (not installed)" in people.owner.get("/jobs/new/").text


def test_an_import_changes_cluster_in_the_form_that_it_opened_in(feed, people):
    Feed("other")
    source = "job run --name tf --docker_image tf:2 --worker_resources gpu=2"
    page = people.owner.post("/jobs/new/import/?cluster=test", {"source": source}).text
    assert '<a href="/jobs/new/?cluster=other">' in page
    assert '<input id="queue"' in page  # Though unused here, so that a draft from elsewhere keeps its queue.
