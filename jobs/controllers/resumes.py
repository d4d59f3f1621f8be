"""Carries out the resumes that had to wait for a job's old pods."""

from jobs.actions import Actor, run
from jobs.actions.base import Refusal
from jobs.actions.live import LiveJob
from jobs.actions.suspend import Resume, is_paused, old_pods_remain
from jobs.cluster import ClusterError
from jobs.models import Job, Outcome, WaitingResume


def release_ready(cluster_id: int) -> None:
    for waiting in WaitingResume.objects.filter(
        job__cluster=cluster_id, job__cluster__configured=True
    ).select_related("job", "user"):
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
