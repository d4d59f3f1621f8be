"""Indexes for lists of a million jobs.

On SQLite a migration that rebuilds jobs_job drops what `add` made, and must call `remove` and `add` again.
"""

from contextlib import suppress
from typing import Any

from django.db import DatabaseError, migrations, models, transaction

_LIFETIME = "CREATE INDEX job_lifetime ON jobs_job (({})) WHERE finished_at IS NOT NULL"
_REMEMBER = "INSERT INTO job_names (rowid, name) VALUES (new.id, new.name);"
_FORGET = "INSERT INTO job_names (job_names, rowid, name) VALUES ('delete', old.id, old.name);"
_TRIGGERS = {
    "job_named": f"AFTER INSERT ON jobs_job BEGIN {_REMEMBER} END",
    "job_unnamed": f"AFTER DELETE ON jobs_job BEGIN {_FORGET} END",
    "job_renamed": f"AFTER UPDATE OF name ON jobs_job WHEN old.name != new.name BEGIN {_FORGET} {_REMEMBER} END",
}
# Rows in each index, and rows for each value of its first columns. They are fixed, because ANALYZE records
# averages: it would say that a state has a third of all jobs, though the states asked for by name have few.
_STATISTICS = {
    "sqlite_autoindex_jobs_job_1": "1000000 1 1",
    "job_newest": "1000000 1",
    "job_by_name": "1000000 2",
    "job_by_started_at": "1000000 100",
    "job_by_finished_at": "1000000 100 1",
    "job_by_schedule": "1000000 20 1",
    "job_by_state": "1000000 1000 1",
    "job_by_owner": "1000000 2000 1",
    "job_by_namespace": "1000000 10000 1",
    **{f"job_by_{field}": "1000000 100000 1" for field in ("kind", "queue", "priority", "gpus")},
    **{f"job_with_{field}": "100000 500 1" for field in ("failed_node", "schedule_name")},
    **{f"job_with_{field}": "100000 5000 1" for field in ("reason", "preemptions")},
    "job_with_gpu_type": "900000 100000 1",
    "job_present": "1000 100 100",
    "job_failed": "10000 1",
    "job_gone": "1000000 1",
    **dict.fromkeys(("job_due", "job_holding", "job_uncounted"), "10 1"),
}


def add(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute(_LIFETIME.format("finished_at - created_at"))
        # Without the extension, or the right to create it, a search is slower and finds the same.
        with suppress(DatabaseError), transaction.atomic(editor.connection.alias):
            editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            editor.execute("CREATE INDEX job_names ON jobs_job USING gin (UPPER(name) gin_trgm_ops)")
        editor.execute("ANALYZE jobs_job")
        return
    editor.execute(_LIFETIME.format("julianday(finished_at) - julianday(created_at)"))
    editor.execute(
        "CREATE VIRTUAL TABLE job_names USING fts5"
        "(name, content=jobs_job, content_rowid=id, tokenize=trigram, detail=none, columnsize=0)"
    )
    editor.execute("INSERT INTO job_names (job_names) VALUES ('rebuild')")
    for name, body in _TRIGGERS.items():
        editor.execute(f"CREATE TRIGGER {name} {body}")
    editor.execute("ANALYZE sqlite_master")  # Makes the table.
    editor.execute("DELETE FROM sqlite_stat1 WHERE tbl = 'jobs_job'")
    for row in _STATISTICS.items():
        editor.execute("INSERT INTO sqlite_stat1 VALUES ('jobs_job', %s, %s)", row)
    editor.execute("ANALYZE sqlite_master")  # Reads it.


def remove(apps: Any, editor: Any) -> None:
    editor.execute("DROP INDEX IF EXISTS job_lifetime")
    if editor.connection.vendor == "postgresql":
        editor.execute("DROP INDEX IF EXISTS job_names")
        return
    for name in _TRIGGERS:
        editor.execute(f"DROP TRIGGER IF EXISTS {name}")
    editor.execute("DROP TABLE job_names")
    editor.execute("DELETE FROM sqlite_stat1 WHERE tbl = 'jobs_job'")


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0004_clusters"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["kind", "created_at"], name="job_by_kind"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["queue", "created_at"], name="job_by_queue"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["priority", "created_at"], name="job_by_priority"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["gpus", "created_at"], name="job_by_gpus"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["finished_at", "created_at"], name="job_by_finished_at"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["started_at"], name="job_by_started_at"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("reason__gt", "")),
                fields=["reason", "created_at", "state"],
                name="job_with_reason",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("failed_node__gt", "")),
                fields=["failed_node", "created_at", "state"],
                name="job_with_failed_node",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("gpu_type__gt", "")),
                fields=["gpu_type", "created_at"],
                name="job_with_gpu_type",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("schedule_name__gt", "")),
                fields=["schedule_name", "created_at"],
                name="job_with_schedule_name",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("preemptions__gt", 0)),
                fields=["preemptions", "created_at", "state"],
                name="job_with_preemptions",
            ),
        ),
        migrations.RunPython(add, remove),
    ]
