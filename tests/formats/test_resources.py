from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.formats.quantities import parse_quantity
from jobs.kinds import batch, kubeflow
from jobs.kinds.resources import pod_requests
from tests import builders as make


@pytest.mark.parametrize(
    ("spelling", "value"),
    [("500m", "0.5"), ("1.5Gi", 1536 * 2**20), ("1E3", 1000), ("1E", 10**18), (".5", "0.5"), (2, 2)],
)
def test_quantities(spelling, value):
    assert parse_quantity(spelling) == Decimal(value)


@pytest.mark.parametrize("spelling", ["1K", "4GB", "1gi", "NaN", "1_0", "1 Gi", "", "1e999", None])
def test_what_is_no_quantity_is_refused(spelling):
    with pytest.raises(ValueError, match="not a quantity"):
        parse_quantity(spelling)


@given(st.integers(0, 10**9))
def test_suffixes_agree(number):
    assert parse_quantity(f"{number}Mi") == parse_quantity(f"{number * 1024}Ki")
    assert parse_quantity(f"{number * 1000}m") == parse_quantity(number) == parse_quantity(f"{number}0e-1")


def test_a_pod_asks_for_the_larger_of_starting_and_running():
    def container(cpu, **extra):
        return {"resources": {"limits": {"cpu": cpu}}, **extra}

    sidecar = container(1, restartPolicy="Always")
    assert pod_requests({"initContainers": [sidecar, container(5)], "containers": [container(2)]}) == {
        "cpu": 6
    }
    assert pod_requests({"initContainers": [container(2), sidecar], "containers": [container(2)]}) == {
        "cpu": 3
    }


def test_gpus_are_counted_over_the_pods_that_run_at_once():
    job = make.job(gpus=2)
    job["spec"] |= {"parallelism": 8, "completions": 3}
    assert batch.JOB.gpus(job) == 6
    assert kubeflow.PYTORCH_JOB.gpus(make.pytorch_job(gpus=4)) == 8
