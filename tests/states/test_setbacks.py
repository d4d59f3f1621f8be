import pytest
from django.utils import timezone

from jobs.actions.live import LiveJob
from jobs.controllers import setbacks
from jobs.controllers.limits import Limits
from jobs.controllers.resumes import Resumes
from jobs.models import Job, WaitingResume
from tests import builders as make


@pytest.mark.parametrize("controller", [Limits, Resumes])
@pytest.mark.parametrize(("retry_seconds", "tries"), [(60, 1), (0, 2)])
def test_a_job_that_raises_holds_up_no_other_and_is_tried_again_later(
    feed, people, monkeypatch, caplog, controller, retry_seconds, tries
):
    feed(make.stored(make.job("a")), make.stored(make.job("b")))
    Job.objects.update(due_at=timezone.now())
    for job in Job.objects.all():
        WaitingResume.objects.create(job=job, user=people.owner.user)
    tried = []

    def broken(job):
        tried.append(job.name)
        raise KeyError("odd")

    monkeypatch.setattr(LiveJob, "unfinished", broken)
    monkeypatch.setattr(setbacks, "RETRY_SECONDS", retry_seconds)
    tick = controller(feed.cluster.id)
    tick()
    tick()
    assert sorted(tried) == ["a"] * tries + ["b"] * tries
    assert caplog.text.count("KeyError: 'odd'") == len(tried)
