"""A job's pods, of which there may be hundreds."""

from collections import Counter

from django.db.models import Count
from django.utils.safestring import SafeString

from dashboard.pages.live_page import element
from jobs.models import Job, Pod

SHOWN_PODS = 100
_STATUS_FIELDS = ("phase", "stopping", "failure", "deleted_at")


def pod_table(job: Job) -> SafeString:
    pods = job.pods()
    statuses = Counter[str]()
    for *values, count in pods.order_by().values_list(*_STATUS_FIELDS).annotate(Count("id")):
        statuses[Pod(**dict(zip(_STATUS_FIELDS, values, strict=True))).status] += count
    if statuses.total() > SHOWN_PODS:
        # Failed and Pending sort before Running, so the one pod in trouble is not among those cut off.
        presence, *by_name = pods.query.order_by
        pods = pods.order_by(presence, "phase", *by_name)
    return element(
        "parts/job_pods.html",
        job=job,
        pods=pods[:SHOWN_PODS],
        total=statuses.total(),
        statuses=sorted(statuses.items()),
    )
