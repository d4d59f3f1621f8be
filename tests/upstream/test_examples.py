"""What real users wrote is accepted wherever kubectl would accept it."""

from pathlib import Path

import yaml

from jobs.cluster import ClusterError
from jobs.kinds.registry import JOB_KINDS, key_of
from tests.actions.conftest import post
from tests.support import shared

MPI_V2 = "kubeflow.org/v2beta1"
EXPECTED = yaml.safe_load(Path(__file__).with_name("examples.yaml").read_text())
REFUSED_BY_THE_SCHEMA = {
    "jobset/failure-policy__restartjobset-action",  # It needs JobSet's webhook to name its rule.
    "volcano/kubecon-2019-china__task-priority__elastic-job",
}


def jobs_in(file):
    documents = yaml.safe_load_all(file.read_text())
    return [each for each in documents if isinstance(each, dict) and key_of(each) in JOB_KINDS]


def kubectl_accepts(kubectl, job):
    try:
        return kubectl.create({**job, "metadata": {"namespace": "default", **job["metadata"]}}, dry_run=True)
    except ClusterError:
        return False


def test_every_example_is_listed_with_its_kind_roles_and_gpus(kubectl, people):
    root, found, refused = shared("upstream/examples"), {}, set()
    examples = [(file, job) for file in sorted(root.glob("*/*.yaml")) for job in jobs_in(file)]
    examples.sort(key=lambda each: each[1]["apiVersion"] == MPI_V2)
    first_v2 = next(file for file, job in examples if job["apiVersion"] == MPI_V2)
    for file, job in examples:
        name = str(file.relative_to(root).with_suffix(""))
        if file == first_v2:
            kubectl.use_mpi_operator("kubeflow-mpi")
        accepted, response = kubectl_accepts(kubectl, job), post(people.admin, file.read_bytes())
        assert response.status_code == (201 if accepted else 400), (name, response.json())
        if not accepted:
            refused.add(name)
            continue
        listed = people.admin.get(f"/api/v1/jobs/{response.json()['uid']}/").json()
        assert (listed["api_version"], listed["kind"]) == (job["apiVersion"], job["kind"])
        assert people.admin.get(f"/jobs/{listed['uid']}/").status_code == 200
        found[name] = [
            " ".join(f"{each['name']}:{each['replicas']}" for each in listed["roles"]),
            listed["gpus"],
        ]
        rerun = people.admin.post(f"/api/v1/jobs/{listed['uid']}/rerun/")
        assert (rerun.status_code, rerun.json().get("gpus")) == (201, listed["gpus"]), (name, rerun.json())
        people.admin.post(f"/api/v1/jobs/{listed['uid']}/cancel/")  # Several examples share a name.
    kubectl.use_mpi_operator("kubeflow-training")
    assert (found, refused) == (EXPECTED, REFUSED_BY_THE_SCHEMA)


def test_other_kinds_in_a_file_are_named(kubectl, people):
    response = post(people.admin, shared("upstream/examples/kubedl/xdl__xdl_job_mnist.yaml").read_bytes())
    assert [warning.split()[0] for warning in response.json()["warnings"]][:2] == ["Service", "Deployment"]
