from jobs.cluster.resource import PODS
from jobs.formats.objects import condition
from sandbox.resources import JAX_JOBS, MPI_JOBS, MX_JOBS, PYTORCH_JOBS, TRAINING_JOBS, manifest
from tests.sandbox.team import Team, eventually


def test_every_kind_runs_to_success(team: Team) -> None:
    jobs = [
        team.submit(kind, kind.plural, pods=2, gpus=0, run_seconds=0)
        for kind in TRAINING_JOBS
        if kind != MX_JOBS
    ]
    roles = team.submit(JAX_JOBS, "model", run_seconds=0)["spec"]["jaxReplicaSpecs"]
    jobs.append(team.create(manifest(MX_JOBS, "mxnet", team.name, spec={"mxReplicaSpecs": roles})))
    for job in jobs:
        assert team.reaches(job, "Succeeded").reason == f"{job['kind']}Succeeded"


def test_restarts_count_against_the_backoff_limit(team: Team) -> None:
    job = team.submit(
        PYTORCH_JOBS, "flaky", restart="OnFailure", run_seconds=0, outcome="error", backoffLimit=1
    )
    assert "backoff limit" in team.reaches(job, "Failed").message


def test_a_job_past_its_deadline_fails(team: Team) -> None:
    job = team.submit(PYTORCH_JOBS, "late", queue="", activeDeadlineSeconds=3600)
    team.reaches(job, "Running")
    team.set(job, "spec", "runPolicy", "activeDeadlineSeconds", 0)
    assert "longer than specified deadline" in team.reaches(job, "Failed").message


def test_a_finished_job_expires_with_its_pods(team: Team) -> None:
    team.submit(PYTORCH_JOBS, "brief", run_seconds=0, ttlSecondsAfterFinished=0)
    assert eventually(lambda: not team.objects(PYTORCH_JOBS) and not team.objects(PODS))


def test_malformed_jobs_do_not_hold_up_others(team: Team) -> None:
    specs = [
        "text",
        {},
        {"pytorchReplicaSpecs": {"Master": 7}},
        {"mpiReplicaSpecs": {"Launcher": {"template": []}}},
    ]
    for number, spec in enumerate(specs):
        for kind in (PYTORCH_JOBS, MPI_JOBS):
            metadata = {"labels": {"kueue.x-k8s.io/queue-name": "gpu"}}
            team.create(manifest(kind, f"odd-{number}", team.name, metadata=metadata, spec=spec))
    assert team.reaches(team.submit(PYTORCH_JOBS, "sound", run_seconds=0), "Succeeded")
    assert not any(condition(job, "Running") for job in team.objects(MPI_JOBS))
