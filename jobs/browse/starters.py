"""What someone can start from: where they may submit, and what the cluster can run."""

from contextlib import suppress

from jobs.cluster.connection import connections
from jobs.describe.build import build
from jobs.describe.description import Description, Framework, RoleSpec
from jobs.describe.frameworks import FRAMEWORKS
from jobs.describe.offer import Offer
from jobs.formats import manifests
from jobs.formats.objects import Json
from jobs.formats.problems import BadInput
from jobs.kinds.registry import JOB_KINDS
from jobs.kinds.runtimes import RuntimeName
from jobs.models import Access, Cluster, KindStatus, PriorityClass, Queue, Runtime, Tally
from jobs.models.access import ALL_NAMESPACES
from jobs.queues import gangs, kueue, volcano
from jobs.queues.facts import System


def offer(access: Access) -> Offer:
    """Nothing, until `access` is within one cluster."""
    if len(access.clusters) != 1:
        return Offer({})
    cluster = Cluster.objects.get(id=access.cluster_id)
    versions = dict(
        KindStatus.objects.filter(cluster=cluster).exclude(version="").values_list("source", "version")
    )
    runtimes = Runtime.objects.filter(cluster=cluster, deleted_at=None).values_list(
        "namespace", "name", "framework"
    )
    queues = list(Queue.objects.visible_to(access).values_list("name", "system", "parent"))
    taken = {parent for _, _, parent in queues} | {
        name for name, system, _ in queues if system == System.KUEUE
    }
    connection = connections.get(cluster.id)
    schedulers = {
        System.YUNIKORN.value: cluster.yunikorn_url,
        System.VOLCANO.value: volcano.POD_GROUP.key in versions,
        gangs.COSCHEDULING: connection and connection.known(gangs.COSCHEDULING_GROUP),
    }
    return Offer(
        {key: f"{kind.group}/{versions[key]}" for key, kind in JOB_KINDS.items() if key in versions},
        has_queues=kueue.WORKLOAD.key in versions,
        runtimes={
            RuntimeName(ns, name): each for ns, name, each in runtimes if not ns or access.can_submit(ns)
        },
        nodes=cluster.nodes(),
        # Only a leaf takes jobs, and where two systems share a name, Kueue's queue is meant.
        pod_queues={
            name: system for name, system, _ in queues if system != System.KUEUE and name not in taken
        },
        gang_schedulers=tuple(name for name, present in schedulers.items() if present),
    )


def namespaces(access: Access) -> list[str]:
    """Those with a queue or a job, and those granted by name."""
    known = {
        *Queue.objects.visible_to(access).values_list("namespace", flat=True),
        *Tally.objects.visible_to(access).values_list("namespace", flat=True).distinct(),
        *(right.namespace for right in access.rights),
    }
    return sorted(name for name in known - {"", ALL_NAMESPACES} if access.can_submit(name))


def usual_place(access: Access) -> Json:
    """Fields of a description: the least busy of the queues that may be used."""
    allowed = namespaces(access)
    queues = Queue.objects.visible_to(access).filter(namespace__in=allowed, state="Open")
    if not (queue := queues.order_by("waiting", "admitted", "namespace").first()):
        return {"namespace": allowed[0] if allowed else "default"}
    # Kueue cannot change the priority of a job that was admitted with no class.
    lowest = (
        PriorityClass.objects.visible_to(access)
        .filter(source=kueue.PRIORITY_CLASS.key)
        .order_by("value")
        .first()
    )
    return {
        "namespace": queue.namespace,
        "queue": queue.name,
        "priority_class": lowest.name if lowest else "",
    }


def examples(access: Access) -> dict[str, str]:
    """Small manifests that would run, by kind."""
    offered, place, found = offer(access), usual_place(access), {}
    for framework in (Framework.JOB, Framework.PYTORCH):
        asked = Description(
            framework=framework,
            image="pytorch/pytorch:2.7.0-cuda12.8-cudnn9-runtime",
            command=["python", "-c", "import torch; print(torch.cuda.get_device_name())"],
            roles=dict.fromkeys(FRAMEWORKS[framework].roles, RoleSpec(gpus=1)),
            **place,
        )
        with suppress(BadInput):
            job = build(asked, offered)
            found[job["kind"]] = manifests.dump(job)
    return found
