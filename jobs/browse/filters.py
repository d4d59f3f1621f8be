"""What a query string means, wherever it is sent."""

from datetime import UTC, datetime
from functools import lru_cache, reduce
from operator import or_
from typing import Any, ClassVar

from django import forms
from django.db.models import Model, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.http import QueryDict
from django_filters import CharFilter, DateTimeFilter, Filter, FilterSet, TypedChoiceFilter

from jobs import database
from jobs.browse import candidates, known, remembered
from jobs.formats.problems import BadInput, Problem
from jobs.kinds.facts import ACTIVE, FINISHED, State
from jobs.kinds.registry import JOB_KINDS
from jobs.models import Cluster, Job

Rows = QuerySet[Any]

NONE = "(none)"
_FEW = 2500  # Past pods or entries.
_RARE = 20_000  # Entries of the audit log.
STATE_WORDS = {state.lower(): (state,) for state in State} | {"active": ACTIVE, "finished": FINISHED}
_SPARSE = {index.fields[0] for index in Job._meta.indexes if index.name.startswith("job_with_")}
_KIND_SPELLINGS = {kind.kind.lower(): kind.kind for kind in JOB_KINDS.values()}


class StatesField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[State]:
        words = [word.strip() for each in value or () for word in each.split(",") if word.strip()]
        if unknown := [word for word in words if word.lower() not in STATE_WORDS]:
            raise forms.ValidationError(
                f"“{unknown[0]}” is not one of {', '.join(State)}, active or finished."
            )
        return sorted({state for word in words for state in STATE_WORDS[word.lower()]})


class StatesFilter(Filter):
    field_class = StatesField


def _among(field: str, *names: str) -> Q:
    """SQLite uses an index that leaves out empty values only if the query says so in the same words.

    PostgreSQL would take that for a second filter, and expect too few rows.
    """
    is_spelt_out = field in _SPARSE and not database.is_shared()
    return Q(**{f"{field}__in": names}, **({f"{field}__gt": ""} if is_spelt_out else {}))


class SparseFilter(CharFilter):
    """For a field that is often empty."""

    def filter(self, qs: Rows, value: Any) -> Rows:
        return qs.filter(_among(str(self.field_name), value)) if value else qs


class NameFilter(SparseFilter):
    """An empty value means any, so another one stands for having no name."""

    def filter(self, qs: Rows, value: Any) -> Rows:
        return qs.filter(**{str(self.field_name): ""}) if value == NONE else super().filter(qs, value)


class TruthFilter(TypedChoiceFilter):
    def __init__(self, **options: Any) -> None:
        super().__init__(choices=[("true", "true"), ("false", "false")], coerce="true".__eq__, **options)


class MomentField(forms.DateTimeField):
    def validate(self, value: datetime | None) -> None:
        if value and not 1 < value.year < 9999:  # In UTC it could fall outside the calendar.
            raise forms.ValidationError("This time is out of range.")

    def clean(self, value: Any) -> datetime | None:
        """In UTC, because PostgreSQL refuses an offset of 16 hours or more."""
        moment: datetime | None = super().clean(value)
        return moment and moment.astimezone(UTC)


class MomentFilter(DateTimeFilter):
    field_class = MomentField


class SharedFilter(FilterSet):
    SEARCHED: ClassVar[tuple[str, ...]] = ("name", "namespace")
    ORDERINGS: ClassVar[tuple[str, ...]] = ("name",)  # The default first.

    cluster = CharFilter(method="by_cluster", help_text="Its name.")
    namespace = CharFilter()
    name = CharFilter(help_text="The exact name.")
    search = CharFilter(method="by_words", max_length=253, help_text="Words that must all appear, or a UID.")

    @classmethod
    def narrow[Row: Model](cls, rows: QuerySet[Row], query: QueryDict | dict[str, Any]) -> QuerySet[Row]:
        """Raises BadInput, where django-filter would skip a bad value and show too much."""
        # Each filter is copied and given a form field, so those that are not asked for are left out.
        filters = _with_only(cls, frozenset(cls.base_filters.keys() & query.keys()))(query, rows)
        if not filters.is_valid():
            raise BadInput(*(Problem(str(errors[0]), name) for name, errors in filters.errors.items()))
        with remembered.briefly():
            narrowed: QuerySet[Row] = filters.qs
        return narrowed

    def by_cluster(self, rows: Rows, name: str, value: str) -> Rows:
        # By id, as a join would keep the database from reading the list in its order.
        return rows.filter(cluster__in=list(Cluster.objects.filter(name=value).values_list("id", flat=True)))

    def by_words(self, rows: Rows, name: str, value: str) -> Rows:
        words = list(dict.fromkeys(value.replace("/", " ").split()))[:10]
        matches = Q(*map(self.mentioning, words))
        # Hardly ever, and the words alone are easier on an index.
        if hasattr(rows.model, "uid") and rows.model.objects.filter(uid=value).exists():
            return rows.filter(matches & self.shortlist(words) | Q(uid=value))
        return rows.filter(matches & self.shortlist(words))

    def shortlist(self, words: list[str]) -> Q:
        """Drops no row that has them all, and is quicker to tell."""
        return Q()

    def mentioning(self, word: str) -> Q:
        return reduce(or_, (Q(**{f"{field}__icontains": word}) for field in self.SEARCHED))


@lru_cache(maxsize=256)
def _with_only(filters: Any, names: frozenset[str]) -> Any:
    fewer: Any = type(filters.__name__, (filters,), {})
    fewer.base_filters = {name: each for name, each in filters.base_filters.items() if name in names}
    return fewer


class GroupFilter(SharedFilter):
    """What jobs and their usage are both grouped by."""

    kind = CharFilter(method="by_kind", help_text="Such as `PyTorchJob`.")
    queue = CharFilter(method="by_queue", help_text=f"A queue's name, `namespace/name`, or `{NONE}`.")
    owner = NameFilter(help_text=f"A username, or `{NONE}`.")
    gpu_type = NameFilter(help_text="Such as `a100`.")

    def by_kind(self, rows: Rows, name: str, value: str) -> Rows:
        return rows.filter(kind=_KIND_SPELLINGS.get(value.lower(), value))

    def by_queue(self, rows: Rows, name: str, value: str) -> Rows:
        namespace, _, queue = value.removesuffix(NONE).rpartition("/")
        return rows.filter(queue=queue, namespace=namespace) if namespace else rows.filter(queue=queue)


class JobFilter(GroupFilter):
    ORDERINGS = (
        *("-created_at", "name", "namespace", "state", "kind", "owner", "queue", "priority", "gpus"),
        *("started_at", "finished_at"),
    )

    state = StatesFilter(lookup_expr="in", help_text="States, `active` or `finished`, separated by commas.")
    schedule = CharFilter(method="by_schedule", help_text="The UID or name of the schedule that started it.")
    reason = NameFilter(help_text="Such as `OOMKilled`.")
    node = SparseFilter("failed_node", help_text="Where the pod that made it fail ran.")
    preempted = TruthFilter(method="by_preemption", help_text="Whether it ever was.")
    since = MomentFilter(method="by_life", help_text="Not finished before this time.")
    until = MomentFilter("created_at", "lt", help_text="Created before this time.")
    finished_since = MomentFilter(method="by_earliest_finish")
    finished_until = MomentFilter(method="by_latest_finish")

    def mentioning(self, word: str) -> Q:
        word, matches = word.lower(), Q()  # Kubernetes allows no capital in a name.
        for field, values in known.vocabulary().items():
            if found := [each for each in values if word in each.lower()]:
                matches |= _among(field, *found)
        # Without the name, cohorts can answer it.
        return matches if matches and not known.is_in_a_name(word) else Q(name__contains=word) | matches

    def by_preemption(self, rows: Rows, name: str, value: bool) -> Rows:
        return rows.filter(preemptions__gt=0) if value else rows.filter(preemptions=0)

    def by_life(self, rows: Rows, name: str, value: datetime) -> Rows:
        # The bounds on creation, here and below, drop no job. They let a walk by age start and stop in time.
        earliest = min(known.oldest_unfinished() or value, known.earliest_creation(value))
        return rows.filter(Q(finished_at=None) | Q(finished_at__gte=value), created_at__gte=earliest)

    def by_earliest_finish(self, rows: Rows, name: str, value: datetime) -> Rows:
        return rows.filter(finished_at__gte=value, created_at__gte=known.earliest_creation(value))

    def by_latest_finish(self, rows: Rows, name: str, value: datetime) -> Rows:
        return rows.filter(finished_at__lt=value, created_at__lte=known.latest_creation(value))

    def by_schedule(self, rows: Rows, name: str, value: str) -> Rows:
        return rows.filter(Q(schedule_uid=value) | _among("schedule_name", value))


class EvidenceFilter(SharedFilter):
    """For pods and queue entries, of which history holds too many to read."""

    def by_words(self, rows: Rows, name: str, value: str) -> Rows:
        every: Rows = rows.model.objects.all()
        start = value.lower()
        present = super().by_words(every.filter(deleted_at=None), name, value)
        # Only a range uses the index. No name goes on with so many of the last letter.
        past = every.filter(name__startswith=start, name__range=(start, start + "z" * 253))
        if past[_FEW:].exists():  # A walk soon meets a page of so many.
            return rows & (present | every.filter(name__startswith=start))
        return rows.filter(id__in=present.values("id").union(past.values("id"), all=True))


class ScheduleFilter(SharedFilter):
    SEARCHED = ("name", "namespace", "owner", "kind", "job_kind")
    ORDERINGS = ("-created_at", "name", "namespace", "last_scheduled_at")

    kind = CharFilter(lookup_expr="iexact", help_text="`CronJob` or `Cron`.")
    owner = CharFilter(help_text="A username.")
    suspended = TruthFilter()


class QueueFilter(SharedFilter):
    ORDERINGS = ("name", "namespace", "waiting", "admitted")

    kind = CharFilter(lookup_expr="iexact", help_text="`ClusterQueue` or `LocalQueue`.")


class PriorityClassFilter(SharedFilter):
    ORDERINGS = ("-value", "name")

    namespace = None  # type: ignore[assignment]
    kind = CharFilter(lookup_expr="iexact", help_text="`WorkloadPriorityClass` or `PriorityClass`.")


class TemplateFilter(SharedFilter):
    ORDERINGS = ("name", "-updated_at")


class AuditFilter(SharedFilter):
    SEARCHED = ("name", "namespace", "username", "action", "message")
    ORDERINGS = ("-at",)

    uid = CharFilter(help_text="Of the job or schedule.")
    user = CharFilter(field_name="username")
    action = CharFilter()
    outcome = CharFilter()

    def shortlist(self, words: list[str]) -> Q:
        # PostgreSQL takes to its index by itself. A walk soon meets a page of a common word.
        if database.is_shared() or not (long := [word for word in words if len(word) > 2]):
            return Q()
        found = candidates.with_words("audit_words", long)
        return Q(id__in=RawSQL(found.sql, found.params)) if found.size(_RARE) < _RARE else Q()
