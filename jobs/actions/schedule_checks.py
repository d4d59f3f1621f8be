"""What a schedule must pass before it is saved, and the cluster would not check. `draft` is its template."""

from jobs.actions.base import Refusal
from jobs.actions.drafts import Draft
from jobs.actions.schedules import starts_at_once
from jobs.cluster import Client, crons
from jobs.formats.manifests import Document
from jobs.formats.objects import Json, dig
from jobs.formats.problems import BadInput, Problem
from jobs.kinds.registry import key_of
from jobs.models import Access, Schedule
from jobs.queues import gangs
from jobs.schedules import crd, plan
from jobs.schedules.facts import read_schedule
from jobs.schedules.kinds import CRON, RUN_SUFFIX, SCHEDULE_KINDS
from jobs.schedules.timing import times_of

_IN_MANIFEST = {"schedule": "spec.schedule", "time_zone": "spec.timeZone"}


def check_fields(schedule: Json, written: Document | None) -> None:
    """`written` is there if the author gave a whole schedule."""
    try:
        times_of(*SCHEDULE_KINDS[key_of(schedule)].when(schedule))
    except BadInput as error:
        if not written:
            raise
        (problem,) = error.problems
        raise BadInput(written.problem(problem.message, _IN_MANIFEST[problem.field])) from error
    if isinstance(limit := dig(schedule, "spec", "historyLimit"), int) and limit < 0:
        raise BadInput(Problem("This cannot be negative.", "spec.historyLimit"))
    if reason := plan.unreadable_deadline(schedule):
        raise BadInput(Problem(reason, "spec.deadline"))


def check_run(schedule: Json, draft: Draft, access: Access) -> None:
    """Dry-runs the template, under a name as long as a run's."""
    name, longest = schedule["metadata"]["name"], draft.kind.longest_name(draft.job) - len(RUN_SUFFIX)
    if len(name) > longest:
        message = f"This can be at most {longest} characters, to name its runs."
        raise BadInput(draft.problem(message, "metadata.name"))
    draft.job["metadata"]["name"] = name + RUN_SUFFIX
    draft.check(access)


def check_controller(schedule: Json, draft: Draft, client: Client, *, is_edit: bool) -> None:
    """Refuses what no controller here would run, and adds the habits of others to the draft's warnings."""
    runner = crons.runner(client) if key_of(schedule) == CRON.key else None
    if runner is crd.Runner.NONE:
        raise Refusal(
            f"To schedule a {draft.kind.label}, an administrator must first run: runyard install_cron"
        )
    if runner and (reason := crd.why_cannot_run(runner, draft.job)):
        raise Refusal(reason)
    is_ours = runner is crd.Runner.RUNYARD
    if not is_ours and gangs.is_application(draft.kind, draft.job):
        draft.warnings.append(
            "Its runs will share one application id, so YuniKorn will merge those that overlap."
        )
    if runner:
        draft.warnings += crd.doubts(runner, schedule)
    if is_edit and not is_ours:
        edited = Schedule(source=key_of(schedule), **vars(read_schedule(schedule)))
        if not edited.suspended and (caution := starts_at_once(edited)):
            draft.warnings.append(caution)
