"""One Cron: starting its runs, and keeping its status and its finished runs in order."""

from contextlib import suppress
from datetime import datetime, timedelta

from django.utils import timezone

from jobs import hints
from jobs.cluster import ClusterError
from jobs.cluster.connection import Connection
from jobs.formats import cron
from jobs.formats.objects import Json, dig, integer, put, text, timestamp
from jobs.formats.problems import BadInput
from jobs.kinds.facts import ACTIVE, EPOCH, sentence
from jobs.kinds.registry import JOB_KINDS, key_of
from jobs.limits.fields import write_limits
from jobs.models import Cluster, Gap, Job, Schedule
from jobs.schedules import plan
from jobs.schedules.kinds import CRON, SLOT_ANNOTATIONS

# After this long, a claimed run that cannot be found may have come and gone, so it is not created again.
CLAIM_LASTS = timedelta(minutes=2)
LONGEST_HISTORY = 50  # In the Cron's status. Runyard's own has no end.
_UNCONFIRMED = (
    "Runyard stopped or lost the cluster as it was starting this run, and could not tell if it had."
)


class Reconciler:
    """Each method returns whether it wrote the Cron. A write from an outdated copy fails with a conflict."""

    def __init__(self, cluster: Cluster, connection: Connection, synced_kinds: set[str]) -> None:
        self._cluster, self._connection, self._client = cluster, connection, connection.client
        self._synced_kinds = synced_kinds

    def advance(self, schedule: Schedule) -> bool:
        needs_runs = schedule.concurrency_policy != "Allow"
        if needs_runs and not self._knows_runs(schedule):
            return False
        has_active_run = needs_runs and schedule.runs().filter(state__in=ACTIVE).exists()
        decided = plan.plan(schedule.manifest, timezone.now(), has_active_run)
        self._write(schedule, decided.status)
        try:
            refusal = self._start(schedule, decided.start) if decided.start else ""
        finally:
            for passed in decided.passed:
                self._note(schedule, passed)
        if refusal and decided.start:
            self._miss(schedule, decided.start, refusal)
        return True

    def tidy(self, schedule: Schedule) -> bool:
        manifest = schedule.manifest
        if slot := plan.claimed(manifest):
            settled = self._settle(schedule, slot)
            return settled is not None and self._write(schedule, settled | self._report(schedule))
        if schedule.due_at and schedule.due_at <= timezone.now():
            return self.advance(schedule)
        report = self._report(schedule)
        differs = any(dig(manifest, "status", key) != value for key, value in report.items())
        return differs and self._write(schedule, report)

    def _settle(self, schedule: Schedule, slot: datetime) -> Json | None:
        """Finishes a claim, which may be from before a crash. None while its run has not been seen."""
        started: Json = {"starting": None, "lastScheduleTime": plan.stamp(slot)}
        if schedule.runs().filter(name=plan.run_name(schedule.manifest, slot)).exists():
            return started
        if schedule.gaps.filter(first__lte=slot, last__gte=slot).exists():
            return {"starting": None, "message": schedule.gaps.latest("first").reason}
        age = timezone.now() - (timestamp(schedule.manifest, "status", "starting", "claimed") or EPOCH)
        if age < timedelta(seconds=2):
            return None  # The mirror takes a moment.
        if self._exists(schedule, slot):
            return None if self._knows_runs(schedule) and age < CLAIM_LASTS else started
        problem = plan.SUSPENDED if schedule.suspended else plan.why_not_run(schedule.manifest)
        if refusal := problem or (_UNCONFIRMED if age > CLAIM_LASTS else self._start(schedule, slot)):
            self._miss(schedule, slot, refusal)
            return {"starting": None, "message": refusal}
        return None

    def _start(self, schedule: Schedule, slot: datetime) -> str:
        """Returns why the run was refused. Raises ClusterError if it is worth trying again."""
        run = CRON.run_of(schedule.manifest, name := plan.run_name(schedule.manifest, slot))
        kind = JOB_KINDS[key_of(run)]
        if not (resource := self._connection.resource(kind, run["apiVersion"].rpartition("/")[2])):
            return f"This cluster does not serve {run['kind']} as {run['apiVersion']}."
        put(run, ("metadata", "annotations", SLOT_ANNOTATIONS[0]), plan.stamp(slot))
        CRON.link(run, schedule.manifest)
        try:
            write_limits(kind, run, self._cluster.nodes())
            if schedule.concurrency_policy == "Replace":
                # Tried first, or the old run could go for nothing.
                self._client.create(resource, run, dry_run=True, strict=False)
                for old in schedule.runs().filter(state__in=ACTIVE).exclude(name=name):
                    self._delete(old)
            # Not strictly, as with the other controllers: nobody is there to be told of an unknown field.
            self._client.create(resource, run, strict=False)
        except BadInput as error:
            return str(error)
        except ClusterError as error:
            if error.outcome_unknown or error.status in (401, 429):
                raise
            if error.reason != "AlreadyExists" or not self._exists(schedule, slot):
                return sentence(f"The cluster refused the run: {error.message}")
        return ""

    def _report(self, schedule: Schedule) -> Json:
        """The status that its runs call for. Those past the limit leave the cluster here, as rows already."""
        limit = integer(schedule.manifest, "spec", "historyLimit", default=-1)
        finished = schedule.runs().exclude(state__in=ACTIVE).order_by("-created_at", "-id")
        for run in finished.filter(deleted_at=None)[limit:] if limit >= 0 else ():
            self._delete(run)
        active = schedule.runs().filter(state__in=ACTIVE).order_by("created_at", "id")
        history = list(finished[: limit if 0 <= limit < LONGEST_HISTORY else LONGEST_HISTORY])
        return {
            "active": list(map(_reference, active)) or None,
            "history": list(map(_past, history[::-1])) or None,
        }

    def _exists(self, schedule: Schedule, slot: datetime) -> bool:
        kind = JOB_KINDS.get(key_of(CRON.job_type(schedule.manifest)))
        if not (kind and (resource := self._connection.resource(kind))):
            return False
        found = self._client.find(resource, schedule.namespace, plan.run_name(schedule.manifest, slot))
        return text(found, "metadata", "ownerReferences", 0, "uid") == schedule.uid

    def _knows_runs(self, schedule: Schedule) -> bool:
        key = key_of(CRON.job_type(schedule.manifest))
        return key in self._synced_kinds or key not in JOB_KINDS

    def _delete(self, run: Job) -> None:
        if resource := self._connection.resource(run.job_kind):
            try:
                self._client.delete(resource, run.namespace, run.name, run.uid)
            except ClusterError as error:
                if error.status not in (404, 409):
                    raise

    def _write(self, schedule: Schedule, status: Json) -> bool:
        if not (resource := self._connection.resource(CRON)):
            raise ClusterError(404, "Cron is no longer installed")
        patch = {
            "metadata": {"resourceVersion": schedule.version},
            "status": status,
        }
        written = self._client.patch(
            resource, schedule.namespace, schedule.name, schedule.uid, patch, "status"
        )
        return bool(written["metadata"]["resourceVersion"] != schedule.version)

    def _miss(self, schedule: Schedule, slot: datetime, reason: str) -> None:
        with suppress(ValueError):  # The schedule has been spoilt since, so it has no slots to speak of.
            times = cron.usable(schedule.schedule, schedule.time_zone)
            gap = times.gap if isinstance(times, cron.Every) else timedelta(seconds=1)
            self._note(schedule, plan.Passed(slot - gap, slot, reason))

    def _note(self, schedule: Schedule, passed: plan.Passed) -> None:
        when = (passed.schedule.strip(),) if passed.schedule else (schedule.schedule, schedule.time_zone)
        Gap.note(schedule, cron.usable(*when), passed)
        hints.announce([hints.SCHEDULES])


def _reference(run: Job) -> Json:
    return {
        "apiVersion": run.api_version,
        "kind": run.kind,
        "namespace": run.namespace,
        "name": run.name,
        "uid": run.uid,
    }


def _past(run: Job) -> Json:
    return {
        "object": {"apiGroup": run.api_version, "kind": run.kind, "name": run.name},
        "status": run.state,
        "created": plan.stamp(run.created_at),
        "finished": plan.stamp(run.finished_at or run.state_since),
    }
