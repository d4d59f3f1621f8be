"""Jobs that may match a query, found through the index of a field that has many values.

A condition that is not understood is passed over, which gives more candidates and never fewer.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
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

# Milliseconds to read one by its id, and one that was created at about the same time as the last.
FOR_A_ROW, FOR_THE_NEXT_ROW = 0.008 if database.is_shared() else 0.005, 0.0015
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


@dataclass(frozen=True)
class Candidates(database.Statement):
    """A statement for their ids."""

    by: str = ""  # The field that their index starts with.
    for_a_row: float = FOR_A_ROW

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
            return min(most, int(self.answer("EXPLAIN (FORMAT JSON) {}")[0][0]["Plan"]["Plan Rows"]))
        return int(self.answer(f"SELECT COUNT(*) FROM ({{}} LIMIT {most:d})")[0])

    def exist(self) -> bool:
        # Or PostgreSQL would hope to come upon one soon by reading the table.
        whole = "MATERIALIZED" * database.is_shared()
        with trials.tuned():
            return bool(self.answer(f"WITH found AS {whole} ({{}}) SELECT EXISTS (SELECT 1 FROM found)")[0])


def of(where: Any, but: Collection[str] = ()) -> list[Candidates]:
    """One for each index that its conditions can use, but for the whole indexes of these fields."""
    found = [
        *(_by_index(each, where) for each in _INDEXES if _is_usable(each, where, but)),
        *(_union(each) for each in conditions.required(where) if isinstance(each, WhereNode)),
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


def _is_usable(index: Index, where: Any, but: Collection[str]) -> bool:
    if not index.condition:
        if (field := index.fields[0]) == "created_at":  # A filter on another time sets bounds on this one.
            return any(conditions.bounds(where, field))
        is_empty = Q(**{f"{field}__isnull": True}) in conditions.on(where, [field])
        return field not in but and (is_empty or field in conditions.fixed(where))
    field, _ = _left_out(index)
    # PostgreSQL is not told the index, so it cannot take one that lacks some of them.
    is_implied = database.is_shared() and field in conditions.fixed(where).intersection(index.fields)
    return is_implied or index.condition in conditions.on(where, [field])


def _left_out(partial: Index) -> tuple[str, str | int]:
    """The field, and its empty value."""
    ((lookup, empty),) = cast(Any, partial.condition).children
    return lookup.removesuffix("__gt"), empty


def _by_index(index: Index, where: Any) -> Candidates | None:
    rows = through(index.name, Job.objects.filter(*conditions.on(where, index.fields)))
    if index.condition and not (database.is_shared() and _left_out(index)[0] in index.fields):
        # In its own words: INDEXED BY is checked before the parameters are known.
        rows = rows.extra(where=["{} > {!r}".format(*_left_out(index))])
    is_of_one_time = "created_at" in index.fields and all(conditions.bounds(where, "created_at"))
    try:
        by = _left_out(index)[0] if index.condition else index.fields[0]
        return replace(
            Candidates.of(rows), by=by, for_a_row=FOR_THE_NEXT_ROW if is_of_one_time else FOR_A_ROW
        )
    except EmptyResultSet:
        return None


def _union(either: WhereNode) -> Candidates | None:
    choices = [of(each) for each in either.children] if either.connector == OR and not either.negated else []
    return _joined([each[0] for each in choices]) if choices and all(choices) else None


def _joined(parts: list[Candidates]) -> Candidates:
    sql = " UNION ALL ".join(part.sql for part in parts)
    return Candidates(sql, tuple(param for part in parts for param in part.params))
