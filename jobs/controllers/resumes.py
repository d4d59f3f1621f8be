"""Carries out the resumes that had to wait for a job's old pods."""

from jobs.actions import Actor, run
from jobs.actions.base import Refusal
from jobs.actions.live import LiveJob
from jobs.actions.suspend import Resume, is_paused, old_pods_remain
from jobs.cluster import ClusterError
from jobs.controllers.setbacks import Setbacks
from jobs.models import Job, Outcome, WaitingResume


class Resumes:
    def __init__(self, cluster_id: int) -> None:
        self._cluster_id = cluster_id
        self._setbacks = Setbacks("resume")

    def __call__(self) -> None:
        ours = WaitingResume.objects.filter(job__cluster=self._cluster_id, job__cluster__configured=True)
        for waiting in ours.exclude(job__in=self._setbacks.resting()).select_related("job", "user"):
            with self._setbacks.confined_to(waiting.job):
                _release_if_ready(waiting)


def _release_if_ready(waiting: WaitingResume) -> None:
    # The delete is the claim: it finds nothing if a suspend has called the resume off meanwhile.
    if _may_go(waiting.job) and WaitingResume.objects.filter(job=waiting.job).delete()[0]:
        # With the user's rights as they are now.
        (result,) = run(Resume(), Actor.of(waiting.user, waiting.via), [waiting.job])
        if result.outcome == Outcome.UNKNOWN:
            waiting.save()


def _may_go(job: Job) -> bool:
    try:
        live = LiveJob.unfinished(job)
        # If someone else has resumed it, this must not stay to undo their next suspension.
        return not is_paused(live) or not old_pods_remain(job, live)
    except Refusal:
        return True  # It has ended, and the attempt will record that.
    except ClusterError:
        return False
