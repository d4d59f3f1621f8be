"""Kueue, v1beta2, without cohorts, admission checks or topologies."""

from sandbox.resources import (
    CLUSTER_QUEUES,
    FLAVORS,
    LOCAL_QUEUES,
    PRIORITY_CLASSES,
    WORKLOAD_PRIORITY_CLASSES,
    WORKLOADS,
)
from sandbox.standins.kueue import jobs, queues, scheduler, workloads
from sandbox.standins.kueue.names import QUEUED_KINDS
from sandbox.standins.loop import Loop


def register(loop: Loop) -> None:
    for resource in QUEUED_KINDS:
        loop.control(
            resource, jobs.reconcile, owns=[WORKLOADS], reads=[WORKLOAD_PRIORITY_CLASSES, PRIORITY_CLASSES]
        )
    loop.control(WORKLOADS, workloads.reconcile, reads=[LOCAL_QUEUES, CLUSTER_QUEUES])
    for task in (scheduler.schedule, queues.report):
        loop.survey(task, reads=[WORKLOADS, LOCAL_QUEUES, CLUSTER_QUEUES, FLAVORS])
