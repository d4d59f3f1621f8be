"""Jobs that may match a query, found through the index of a field that has many values.

A condition that is not understood is passed over, which gives more candidates and never fewer.
"""

import re
from collections.abc import Collection, Iterable
from string import ascii_lowercase, digits
from typing import Any, Self, cast

from django.core.exceptions import EmptyResultSet
from django.db.models import Index, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.sql.where import OR, WhereNode

from jobs import database
from jobs.browse import conditions, trials
from jobs.browse.index_hints import through
from jobs.models import Job

FOR_A_ROW = 0.004  # Milliseconds, to read one by its id.
_UIDS = Index(fields=["uid"], name="sqlite_autoindex_jobs_job_1")
_PARTIAL = ("job_with_", "job_preempted")  # Each leaves out the jobs in which one field is empty.
_INDEXES = [
    _UIDS,
    *(
        each
        for each in Job._meta.indexes
        if each.name.startswith(_PARTIAL) or not (each.condition or each.name == "job_by_cohort")
    ),
]
_IN_NAMES = f"{ascii_lowercase}{digits}-."  # Kubernetes allows no others.
_PAIR = re.compile(f"[{re.escape(_IN_NAMES)}]{{2}}")


class Candidates(database.Statement):
    """A statement for their ids."""

    @classmethod
    def of(cls, rows: QuerySet[Any, Any]) -> Self:
        return super().of(rows.values("id"))

    def among(self, rows: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
        """Makes the database start from these."""
        if database.is_shared():  # It takes an array to be short.
            return rows.extra(where=[f"jobs_job.id = ANY(ARRAY({self.sql}))"], params=self.params)
        return through(None, rows).filter(id__in=RawSQL(self.sql, self.params))

    def size(self, most: int) -> int:
        """SQLite counts them. PostgreSQL guesses, which it does well, as it would first gather them all."""
        if database.is_shared():
            with trials.tuned():
                return min(most, int(self.answer("EXPLAIN (FORMAT JSON) {}")[0][0]["Plan"]["Plan Rows"]))
        return int(self.answer(f"SELECT COUNT(*) FROM ({{}} LIMIT {most:d})")[0])

    def exist(self) -> bool:
        # Or PostgreSQL would hope to come upon one soon by reading the table.
        whole = "MATERIALIZED" * database.is_shared()
        with trials.tuned():
            return bool(self.answer(f"WITH found AS {whole} ({{}}) SELECT EXISTS (SELECT 1 FROM found)")[0])


def of(where: Any, but: Collection[str] = ()) -> list[Candidates]:
    """One for each index that its conditions can use, but for the whole indexes of these fields."""
    required = list(conditions.required(where))
    fields = set(map(conditions.field_of, required))
    met = conditions.on(where, fields)
    found = [
        *(_by_index(each, where) for each in _INDEXES if _is_usable(each, fields - set(but), met)),
        *(_union(each) for each in required if isinstance(each, WhereNode)),
        *named(conditions.texts_in_name(where)),
    ]
    return list(filter(None, found))


def named(texts: list[str]) -> list[Candidates]:
    """Each has those whose name may hold all of these."""
    pairs = [_holding(text) for text in texts if _PAIR.fullmatch(text)]
    if not (long := [text for text in texts if len(text) > 2]):
        return pairs
    if database.is_shared():
        return [*pairs, Candidates.of(Job.objects.filter(*(Q(name__contains=text) for text in long)))]
    return [*pairs, with_words("job_names", long)]


def with_words(index: str, words: Iterable[str]) -> Candidates:
    """Those that may hold them all, by one of SQLite's indexes of trigrams. Each needs three letters."""
    # The ends and the middle of each. More would cost more than they save.
    places = ((word, (len(word) - 3) * part // 3) for word in words for part in range(4))
    return _with_trigrams(index, sorted({word[at : at + 3] for word, at in places}), " AND ")


def _holding(pair: str) -> Candidates:
    """The index knows only threes, and a longer name has a letter before or after the two."""
    trigrams = [each for letter in _IN_NAMES for each in (letter + pair, pair + letter)]
    if database.is_shared():
        sql = "SELECT id FROM jobs_job WHERE name LIKE %s AND name LIKE ANY(%s)"
        longer = Candidates(sql, (f"%{pair}%", [f"%{each}%" for each in trigrams]))
    else:
        longer = _with_trigrams("job_names", trigrams, " OR ")
    return _joined([longer, Candidates.of(through("job_by_name", Job.objects.filter(name=pair)))])


def _with_trigrams(index: str, trigrams: list[str], operator: str) -> Candidates:
    quoted = ('"{}"'.format(each.replace('"', '""')) for each in trigrams)
    return Candidates(f"SELECT rowid FROM {index} WHERE {index} MATCH %s", (operator.join(quoted),))


def _is_usable(index: Index, fields: set[str], met: list[Q]) -> bool:
    return index.condition in met if index.condition else index.fields[0] in fields


def _by_index(index: Index, where: Any) -> Candidates | None:
    if not (index.condition or conditions.on(where, index.fields[:1])):
        return None
    rows = through(index.name, Job.objects.filter(*conditions.on(where, index.fields)))
    if index.condition:  # In its own words: INDEXED BY is checked before the parameters are known.
        ((lookup, empty),) = cast(Any, index.condition.children)
        rows = rows.extra(where=[f"{lookup.removesuffix('__gt')} > {empty!r}"])
    try:
        return Candidates.of(rows)
    except EmptyResultSet:
        return None


def _union(either: WhereNode) -> Candidates | None:
    choices = [of(each) for each in either.children] if either.connector == OR and not either.negated else []
    return _joined([each[0] for each in choices]) if choices and all(choices) else None


def _joined(parts: list[Candidates]) -> Candidates:
    sql = " UNION ALL ".join(part.sql for part in parts)
    return Candidates(sql, tuple(param for part in parts for param in part.params))
