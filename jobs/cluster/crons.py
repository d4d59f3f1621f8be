"""The CRD of Cron, as a cluster has it."""

from jobs.cluster.client import Client
from jobs.cluster.errors import ClusterError
from jobs.cluster.resource import CRDS
from jobs.schedules import crd
from jobs.schedules.crd import Runner


def runner(client: Client) -> Runner:
    try:
        return crd.runner_of(client.find(CRDS, "", crd.NAME))
    except ClusterError as error:
        if error.status != 403:
            raise
        return Runner.UNKNOWN


def install(client: Client) -> Runner:
    """Creates or updates our CRD, and leaves any other alone. Returns whose was there before."""
    found = client.find(CRDS, "", crd.NAME)
    if (before := crd.runner_of(found)) is Runner.NONE:
        client.create(CRDS, crd.definition())
    elif before is Runner.RUNYARD:
        client.patch(CRDS, "", crd.NAME, found["metadata"]["uid"], {"spec": crd.definition()["spec"]})
    return before
