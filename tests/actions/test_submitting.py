"""Descriptions, files of several jobs, reruns and templates."""

import json
import time

import yaml

from jobs.cluster.resource import PODS
from jobs.models import AuditEntry, Job, JobTemplate
from sandbox.resources import JOBS
from tests import builders as make
from tests.actions.conftest import act, post
from tests.support import eventually

PLAIN = {"framework": "job", "name": "plain", "image": "trainer:1", "env": {"KEY": "hunter2"}}


def described(yard, client, state, **fields):
    response = client.post("/api/v1/jobs/", PLAIN | fields, content_type="application/json")
    assert response.status_code == 201, response.json()
    return yard.wait(response.json()["uid"], state)


def test_a_finished_job_leaves_no_pod_running_and_tensorboard_goes_with_it(yard, people):
    roles = {"chief": {"pod_annotations": {"sandbox.runyard/run-seconds": "4"}}, "ps": {}}
    job = described(yard, people.owner, "Running", framework="tensorflow", roles=roles, tensorboard={})
    eventually(
        lambda: (
            "kubectl port-forward -n speech plain-chief-0 6006"
            in people.viewer.get(job.get_absolute_url()).text
        )
    )
    yard.wait(job.uid, "Succeeded")
    eventually(lambda: yard.names(PODS), ["plain-chief-0"])
    assert "It stopped with the job." in people.viewer.get(job.get_absolute_url()).text


def test_a_job_that_starts_paused_waits_until_it_is_resumed(yard, people):
    jobs = [
        described(yard, people.owner, "Suspended", name=f"in-{q or 'none'}", queue=q, paused=True)
        for q in ("gpu", "")
    ]
    time.sleep(1)
    assert yard.names(PODS) == []
    for job in jobs:
        assert list(job.transitions.values_list("state", flat=True)) == ["Suspended"]
        assert act(people.owner, job, "resume").json()["outcome"] == "done"
        yard.wait(job.uid, "Running")


def test_several_jobs_are_all_checked_before_any_is_created(yard, people):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "token"}}
    wrong = {"apiVersion": "v1", "kind": "List", "items": [make.job("a"), make.job("b", imagePul="x")]}
    source = yaml.safe_dump(wrong)
    (problem,) = post(people.owner, source).json()["problems"]
    assert ("imagePul" in source.splitlines()[problem["line"] - 1], yard.names(JOBS)) == (True, [])
    response = post(people.owner, yaml.safe_dump_all([make.job("a"), secret, PLAIN]))
    assert (response.status_code, [each["name"] for each in response.json()["results"]]) == (
        201,
        ["a", "plain"],
    )
    assert response.json()["warnings"] == [
        "Secret of v1 “token” is left out, because Runyard creates only jobs. Apply it with kubectl."
    ]
    assert "at most 100" in post(people.owner, yaml.safe_dump_all([secret] * 101)).json()["detail"]


def test_a_size_that_kubectl_accepts_but_nobody_means_is_pointed_out(yard, people):
    manifest = make.job()
    manifest["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"] = "400m"
    assert "Did you mean 400Mi?" in post(people.owner, manifest, "?dry_run=true").json()["warnings"][0]


def test_a_deleted_job_is_rerun_as_it_was_written(yard, people):
    written = make.job(queue="gpu", priority="low", owner="owner", nodeSelector={"kubernetes.io/os": "linux"})
    job = yard.start(written)
    assert len(yard.live(job)["spec"]["template"]["spec"]["nodeSelector"]) == 2  # Kueue's flavor is in it.
    act(people.owner, job, "cancel")
    assert act(people.viewer, job, "rerun").status_code == 403
    assert people.viewer.get(f"/jobs/new/yaml/?rerun={job.uid}").status_code == 403
    assert "train-r2" not in people.viewer.get(f"/jobs/act/?do=rerun&uid={job.uid}").text
    assert "+  name: train-r2" in people.teammate.get(f"/jobs/act/?do=rerun&uid={job.uid}").text

    editor = people.teammate.get(f"/jobs/new/?rerun={job.uid}", follow=True)
    source = editor.context["submission"].source
    copy = yaml.safe_load(source)
    assert copy["metadata"] == {
        "name": "train-r2",
        "namespace": "speech",
        "labels": written["metadata"]["labels"],
    }
    assert copy["spec"]["template"]["metadata"] == written["spec"]["template"]["metadata"]
    assert copy["spec"]["template"]["spec"]["nodeSelector"] == {"kubernetes.io/os": "linux"}
    edited = {"manifest": source.replace("trainer:1", "trainer:2"), "intent": "check"}
    changes = people.teammate.post(f"/jobs/new/yaml/?rerun={job.uid}", edited).context["changes"]
    changed = [" ".join(line.split()) for line in changes.splitlines() if line[0] in "+-"]
    assert changed == ["- name: train", "+ name: train-r2", "- image: trainer:1", "+ image: trainer:2"]

    for name in ("train-r2", "train-r3"):
        again = act(people.teammate, job, "rerun")
        assert (again.status_code, again.json()["name"], again.json()["owner"]) == (201, name, "teammate")
    yard.wait(again.json()["uid"], "Running")


def test_a_described_job_is_edited_in_the_form_again(yard, people):
    job = described(yard, people.owner, "Running", scheduling={"timeout": "90m"})
    again = Job.objects.get(uid=act(people.owner, job, "rerun").json()["uid"])
    inputs = people.owner.get(f"/jobs/new/?rerun={again.uid}").context["f"]
    values = {each["name"]: each["value"] for each in inputs.values()}
    assert (values["name"], values["scheduling.timeout"], values["env"]) == (
        "plain-r3",
        "1h30m",
        "KEY=hunter2",
    )
    checked = people.owner.post(
        f"/jobs/new/?rerun={again.uid}", values | {"intent": "check", "image": "new:1"}
    )
    changed = [line.split()[-1] for line in checked.context["changes"].splitlines() if line[0] in "+-"]
    assert changed == ["plain-r2", "plain-r3", "trainer:1", "new:1"]


def test_the_form_keeps_what_was_typed_and_names_each_mistake(yard, people):
    typed = {
        "framework": "mpi",
        "image": "<b>x",
        "roles.worker.memory": "400m",
        "env": "A=1\r\n\r\n# c\r\nB=2",
    }
    page = people.owner.post("/jobs/new/", typed)
    assert page.status_code == 400
    assert [label for _, label in page.context["problems"]] == ["Image", "Worker, Memory"]
    assert 'value="&lt;b&gt;x"' in page.text
    assert "# c" in page.text


def test_a_team_shares_a_template(yard, people):
    def save(client, source=""):
        body = {"namespace": "speech", "name": "daily", "source": source or json.dumps(PLAIN)}
        return client.post("/api/v1/templates/", body, content_type="application/json").status_code

    assert [save(each) for each in (people.viewer, people.outsider, people.owner, people.teammate)] == [
        403,
        403,
        201,
        403,
    ]
    assert (save(people.owner, "framework: nope"), save(people.operator)) == (400, 200)
    template = JobTemplate.objects.get()
    for url in ("/api/v1/templates/?search=dai", "/jobs/new/templates/", "/admin/jobs/jobtemplate/"):
        assert [
            "daily" in each.get(url).text for each in (people.teammate, people.viewer, people.outsider)
        ] == [True, False, False]
    assert people.outsider.get(template.get_absolute_url()).status_code == 404
    assert "KEY=hunter2" in people.teammate.get(template.get_absolute_url()).text
    save(people.owner, yaml.safe_dump(make.job("from-yaml")))
    assert "name: from-yaml" in people.teammate.get(template.get_absolute_url(), follow=True).text
    url = f"/api/v1/templates/{template.id}/"
    assert [each.delete(url).status_code for each in (people.teammate, people.owner, people.owner)] == [
        403,
        200,
        404,
    ]
    assert AuditEntry.objects.filter(action__endswith="template").count() == 9


def test_an_import_is_previewed_and_then_submitted(yard, people):
    command = "job run --name tf --docker_image tf:2 --worker_resources "
    command += "memory-mb=2048,vcores=2,yarn.io/gpu=2 --keytab k"
    preview = people.owner.post("/api/v1/jobs/import/", command, content_type="text/plain").json()
    assert (preview["accepted"], preview["not_carried_over"]) == (True, ["--keytab"])
    assert (preview["totals"], Job.objects.count()) == ({"gpus": 2, "cpu": 2, "memory": 2**31}, 0)
    assert yard.wait(post(people.owner, preview["description"]).json()["uid"], "Running").kind == "TFJob"
    page = people.owner.post("/jobs/new/import/", {"source": command})
    assert ("--keytab" in page.text, page.context["f"]["roles_worker_memory"]["value"]) == (True, "2048Mi")
    wrong = people.owner.post("/jobs/new/import/", {"source": f"{command} --num_ps x"})
    assert (wrong.status_code, "--keytab k --num_ps x</textarea>" in wrong.text) == (400, True)
