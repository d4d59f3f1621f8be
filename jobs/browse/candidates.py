"""Jobs that may match a query, found through the index of a field that has many values.

A condition that is not understood is passed over, which gives more candidates and never fewer.
"""

import re
from dataclasses import dataclass
from string import ascii_lowercase, digits
from typing import Any

from django.db import connection
from django.db.models import Index, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.sql.where import OR, WhereNode

from jobs import database
from jobs.browse import conditions, trials
from jobs.browse.index_hints import through
from jobs.models import Job

_UIDS = Index(fields=["uid"], name="sqlite_autoindex_jobs_job_1")
_TRIGRAMS = 12  # More would hardly narrow it.
_IN_NAMES = f"{ascii_lowercase}{digits}-."  # Kubernetes allows no others.
_PAIR = re.compile(f"[{re.escape(_IN_NAMES)}]{{2}}")


@dataclass(frozen=True)
class Candidates:
    """A statement for their ids."""

    sql: str
    params: tuple[Any, ...]

    @classmethod
    def of(cls, rows: QuerySet[Any, Any]) -> "Candidates":
        sql, params = rows.values("id").query.sql_with_params()
        return cls(sql, tuple(params))

    def among(self, rows: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
        """Makes the database start from these."""
        if database.is_shared():  # It takes an array to be short.
            return rows.extra(where=[f"jobs_job.id = ANY(ARRAY({self.sql}))"], params=self.params)
        return through(None, rows).filter(id__in=RawSQL(self.sql, self.params))

    def size(self, most: int) -> int:
        # Or PostgreSQL would hope to reach the limit soon by reading the table.
        whole = "MATERIALIZED" if database.is_shared() else ""
        some = f"SELECT 1 FROM found LIMIT {most:d}"
        with trials.tuned(), connection.cursor() as cursor:
            cursor.execute(
                f"WITH found AS {whole} ({self.sql}) SELECT COUNT(*) FROM ({some}) AS c", self.params
            )
            return int(cursor.fetchone()[0])


def of(where: Any, but: tuple[str, ...] = ()) -> list[Candidates]:
    """One for each condition that has an index, but for those on these fields."""
    required = list(conditions.required(where))
    fields = [conditions.field_of(each) for each in required]
    texts = [
        each.rhs
        for each, field in zip(required, fields, strict=True)
        if field == "name" and each.lookup_name in ("icontains", "startswith")
    ]
    found = [
        *(_by_index(field, where) for field in dict.fromkeys(fields) if field and field not in but),
        *(_union(each) for each in required if isinstance(each, WhereNode)),
        named(texts),
    ]
    return list(filter(None, found))


def named(texts: list[str]) -> Candidates | None:
    """Those whose name may hold all of these."""
    if long := [text for text in texts if len(text) > 2]:
        if database.is_shared():
            return Candidates.of(Job.objects.filter(*(Q(name__icontains=text) for text in long)))
        steps = ((text, range(0, len(text) - 2, len(text) // _TRIGRAMS + 1)) for text in long)
        return _with_trigrams([text[at : at + 3] for text, places in steps for at in places], " AND ")
    pair = next(filter(_PAIR.fullmatch, map(str.lower, texts)), None)
    return _holding(pair) if pair else None


def _holding(pair: str) -> Candidates:
    """The index knows only threes, and a longer name has a letter before or after the two."""
    trigrams = [each for letter in _IN_NAMES for each in (letter + pair, pair + letter)]
    if database.is_shared():
        sql = "SELECT id FROM jobs_job WHERE UPPER(name) LIKE %s AND UPPER(name) LIKE ANY(%s)"
        longer = Candidates(sql, (f"%{pair.upper()}%", [f"%{each.upper()}%" for each in trigrams]))
    else:
        longer = _with_trigrams(trigrams, " OR ")
    return _joined([longer, Candidates.of(through("job_by_name", Job.objects.filter(name=pair)))])


def _with_trigrams(trigrams: list[str], operator: str) -> Candidates:
    quoted = ('"{}"'.format(each.replace('"', '""')) for each in trigrams)
    return Candidates("SELECT rowid FROM job_names WHERE job_names MATCH %s", (operator.join(quoted),))


def _by_index(field: str, where: Any) -> Candidates | None:
    own = conditions.on(where, [field])
    if not own or Q(**{f"{field}__in": []}) in own:
        return None
    indexes = [_UIDS, *(each for each in Job._meta.indexes if each.condition in [None, *own])]
    if not (index := next((each for each in indexes if each.fields[0] == field), None)):
        return None
    found = Candidates.of(through(index.name, Job.objects.filter(*conditions.on(where, index.fields))))
    if index.condition:  # INDEXED BY is checked before the parameters are known.
        return Candidates(f"{found.sql} AND {field} > ''", found.params)
    return found


def _union(either: WhereNode) -> Candidates | None:
    choices = [of(each) for each in either.children] if either.connector == OR and not either.negated else []
    return _joined([each[0] for each in choices]) if choices and all(choices) else None


def _joined(parts: list[Candidates]) -> Candidates:
    sql = " UNION ALL ".join(part.sql for part in parts)
    return Candidates(sql, tuple(param for part in parts for param in part.params))
