"""One job: what is it doing, and why?"""

import shlex
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from dashboard.pages.job_rows import allowed, offered
from dashboard.pages.jobs import JobsPage
from dashboard.pages.life_bar import life_bar
from dashboard.pages.live_page import LivePage, Snapshot, element
from dashboard.pages.pod_table import pod_table
from jobs import hints
from jobs.actions.suspend import Suspend
from jobs.browse.notices import notices
from jobs.browse.postmortem import postmortem
from jobs.browse.standing import standings
from jobs.browse.timeline import timeline
from jobs.formats import manifests
from jobs.kinds import tensorboard
from jobs.kinds.base import Role
from jobs.limits.summary import limits_in_words
from jobs.models import Access, Job, Schedule, WaitingResume

SHOWN_MOMENTS = 100


class JobPage(LivePage):
    template = "job.html"
    sources = JobsPage.sources

    def topics(self) -> set[str]:
        return {hints.job(self.kwargs["uid"]), hints.LINES, hints.QUEUES}

    def fill(self, snapshot: Snapshot) -> None:
        job = visible_job(self.access, self.kwargs["uid"])
        access, manifest = self.access.within(job.cluster_id), job.manifest.load()
        self.notices = notices(access, self.sources)
        roles = job.job_kind.roles(manifest)
        resuming = WaitingResume.objects.filter(job=job).exists()
        moments = timeline(job)
        snapshot.context, snapshot.subjects = {"job": job}, frozenset([hints.job(job.uid)])
        snapshot.parts = {
            "head": element(
                "parts/job_head.html",
                access=access,
                job=job,
                actions=offered(job, allowed(self.access, job)),
                may_edit=access.can_submit(job.namespace),
                why_not=job.is_active
                and (why_hands_off(access, job) or (not job.suspendable and Suspend.why_not(job))),
                resuming=resuming,
                standing=standings([job], self.access)[job.uid],
            ),
            "life": life_bar(job, moments),
            "postmortem": element("parts/job_postmortem.html", job=job, found=postmortem(job)),
            "facts": element(
                "parts/job_facts.html",
                access=access,
                job=job,
                roles=roles,
                limits=limits_in_words(job.job_kind, manifest),
            ),
            "board": element("parts/job_board.html", **_tensorboard(job, roles)),
            "pods": pod_table(job),
            "timeline": element(
                "parts/job_timeline.html", moments=moments[::-1][:SHOWN_MOMENTS], total=len(moments)
            ),
        }


def why_hands_off(access: Access, target: Job | Schedule) -> str:
    """For a page that has no buttons to act with, and so no "this" to refuse."""
    if access.can_act(target.namespace, target.owner):
        return ""
    return access.why_not_submit(target.namespace) or (
        f"Only its owner or an operator of {target.namespace} may suspend or change it."
    )


def _tensorboard(job: Job, roles: list[Role]) -> dict[str, Any]:
    """Reached by a port-forward, since a page from a user's pod must not be served from our origin."""
    if not (hosts := [role.name.lower() for role in roles if tensorboard.is_in(role.pod_spec)]):
        return {}
    pod = job.pods().filter(role__in=hosts, phase="Running", deleted_at=None).first()
    command = pod and shlex.join(
        ["kubectl", "port-forward", "-n", job.namespace, pod.name, str(tensorboard.PORT)]
    )
    return {"job": job, "port": tensorboard.PORT, "command": command}


@never_cache
def manifest(request: HttpRequest, uid: str) -> HttpResponse:
    access = Access.of(request.user)
    job = visible_job(access, uid)
    access = access.within(job.cluster_id)
    source = manifests.dump(job.manifest_for(access))
    context = {"source": source, "masked": not access.can_see_env(job.namespace)}
    return render(request, "parts/job_manifest.html", context)


def visible_job(access: Access, uid: str) -> Job:
    return get_object_or_404(Job.objects.visible_to(access), uid=uid)
