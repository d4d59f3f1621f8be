import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile

from jobs.browse import starters
from jobs.cluster import Client, ClusterError
from jobs.models import Access, AuditEntry, Grant, Job
from sandbox.resources import JOBS, PRIORITY_CLASSES, manifest
from tests import builders as make
from tests.actions.conftest import post

SOURCE = """\
apiVersion: batch/v1
kind: Job
metadata:
  name: typed
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: trainer:1
"""


def test_a_job_is_created_for_its_author_and_runs(yard, people):
    response = post(people.owner, make.job(queue="gpu", owner="someone-else"))
    assert response.status_code == 201
    job = yard.wait(response.json()["uid"], "Running")
    assert (job.owner, job.queue, job.gpus) == ("owner", "gpu", 1)
    entry = AuditEntry.objects.values_list("username", "via", "action", "uid", "outcome").get()
    assert entry == ("owner", "api", "create", job.uid, "done")
    assert post(people.owner, make.job()).status_code == 409


def test_a_dry_run_leaves_no_trace(yard, people):
    response = post(people.owner, SOURCE, "?dry_run=true")
    assert (response.status_code, response.json()["namespace"]) == (200, "speech")
    assert post(people.owner, SOURCE, "?dry_run=perhaps").status_code == 400
    assert (yard.names(JOBS), AuditEntry.objects.count()) == ([], 0)


def test_what_kubectl_get_prints_can_be_submitted_as_json(yard, people):
    printed = yard.live(yard.start(make.job("first")))
    del printed["metadata"]["name"]
    printed["metadata"]["generateName"] = "again-"
    response = people.owner.post("/api/v1/jobs/", printed, content_type="application/json")
    assert yard.wait(response.json()["uid"], "Running").name.startswith("again-")


def test_mistakes_are_named_by_line_and_field(yard, people):
    container = "spec.template.spec.containers"
    cases = [
        (SOURCE + "          imagePulPolicy: Never\n", 12, f"{container}[0].imagePulPolicy", "no such field"),
        (
            SOURCE + "          env:\n            - {name: LR, value: 1e-4}\n",
            13,
            f"{container}[0].env[0].value",
            "quote it",
        ),
        (
            SOURCE + "          resources:\n            limits: {memory: 4GB}\n",
            13,
            f"{container}[0].resources.limits.memory",
            "4Gi",
        ),
        (SOURCE.replace("Never", "Always"), 8, "spec.template.spec.restartPolicy", "OnFailure"),
        (SOURCE.replace("typed", "Not_Valid"), 4, "metadata.name", "RFC 1123"),
        (SOURCE.replace("typed", "typed\n  namespace: nowhere"), 5, "metadata.namespace", "does not exist"),
        (SOURCE.replace("kind: Job", "kind: CronJob"), 2, "kind", "not a kind of job"),
        (SOURCE.replace("batch/v1", "batch/v9"), 1, "apiVersion", "batch/v1"),
        (
            SOURCE.replace("batch/v1", "training.kubedl.io/v1alpha1").replace("Job", "XDLJob"),
            1,
            "apiVersion",
            "not installed",
        ),
        (SOURCE.replace("typed", "typed\n  annotations: text"), 5, "metadata.annotations", "map"),
        (SOURCE + "---\nkind: Secret\n", 13, "apiVersion", "missing"),
        (SOURCE + "---\n" + SOURCE, 16, "metadata.name", "same name"),
        ("# nothing\n", None, "", "empty"),
        ("just words", None, "apiVersion", "missing"),
    ]
    for source, line, field, words in cases:
        response = post(people.admin, source)
        problem = response.json()["problems"][0]
        assert (response.status_code, problem["line"], problem["field"]) == (400, line, field), problem
        assert words in problem["message"]
    assert post(people.admin, "#" * (2**20 + 1)).status_code == 413
    assert yard.names(JOBS) == []


def test_names_that_would_wait_for_ever_are_refused_with_the_valid_ones(yard, people):
    cases = {
        "high, low, normal": {"queue": "gpu", "priority": "hihg"},
        "of: gpu": {"queue": "gpus"},
        "batch-low": {"priorityClassName": "x"},
    }
    for valid, fields in cases.items():
        response = post(people.operator, make.job(**fields))
        assert response.status_code == 400
        assert valid in response.json()["detail"]


def test_runyards_credentials_are_not_lent(yard, people):
    privileged = make.job()
    privileged["spec"]["template"]["spec"]["containers"][0]["securityContext"] = {"privileged": True}
    refused = [
        (people.viewer, make.job()),
        (people.outsider, make.job()),
        (people.owner, make.job(namespace="nlp")),
        (people.owner, make.job(queue="gpu", priority="high")),
        (people.owner, make.job(priorityClassName="batch-high")),
        (people.teammate, make.job(priorityClassName="system-node-critical")),
        (people.operator, privileged),
        (people.operator, make.job(hostNetwork=True)),
        (people.operator, make.pytorch_job(volumes=[{"name": "root", "hostPath": {"path": "/"}}])),
    ]
    assert [post(client, job).status_code for client, job in refused] == [403] * len(refused)
    assert post(people.owner, make.job(namespace="nlp"), "?namespace=speech").status_code == 400
    assert set(AuditEntry.objects.values_list("outcome", flat=True)) == {"refused"}
    assert not Job.objects.exists()
    Grant.objects.filter(user=people.operator.user).update(allow_privileged=True)
    assert post(people.operator, privileged).status_code == 201


def test_the_default_class_counts_towards_a_members_limit(yard, people):
    default = manifest(PRIORITY_CLASSES, "default", value=5000, globalDefault=True)
    created = yard.client.create(PRIORITY_CLASSES, default).object
    try:
        assert "cluster's default" in post(people.owner, SOURCE).json()["detail"]
        assert post(people.owner, make.job(priorityClassName="batch-low")).status_code == 201
    finally:
        yard.client.delete(PRIORITY_CLASSES, "", "default", make.uid(created))


def test_a_lost_reply_is_reported_as_unknown(yard, people, monkeypatch):
    real = Client.create

    def lose_the_reply(self, resource, obj, dry_run=False):
        created = real(self, resource, obj, dry_run=dry_run)
        if not dry_run:
            raise ClusterError(0, "no answer")
        return created

    monkeypatch.setattr(Client, "create", lose_the_reply)
    assert post(people.owner, SOURCE).status_code == 502
    assert (AuditEntry.objects.get().outcome, yard.names(JOBS)) == ("unknown", ["typed"])


def test_the_page_keeps_the_text_and_reads_files(yard, people):
    wrong = SOURCE + "          nonsense: </textarea>\n"
    page = people.owner.post("/jobs/new/yaml/", {"manifest": wrong})
    assert page.status_code == 400
    assert "nonsense: &lt;/textarea&gt;\n</textarea>" in page.text
    assert "Line 12" in page.text
    upload = SimpleUploadedFile("job.yaml", SOURCE.replace("\n", "\r\n").encode("utf-16"))
    assert "name: typed" in people.owner.post("/jobs/new/yaml/", {"intent": "load", "file": upload}).text
    assert not Job.objects.exists()
    assert (
        people.owner.post("/jobs/new/yaml/", {"manifest": SOURCE}).url == Job.objects.get().get_absolute_url()
    )


@pytest.mark.parametrize("kind", ["Job", "PyTorchJob"])
def test_the_examples_run(yard, people, kind):
    access = Access.of(people.owner.user)
    example = yaml.safe_load(starters.examples(access)[kind])
    assert yard.wait(post(people.owner, example).json()["uid"], "Running").kind == kind
