"""Cohorts, and the index that keeps their jobs together.

On SQLite a migration that rebuilds jobs_job drops what `add` made, and must call `remove` and `add` again.
"""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

_ALIKE = "state, namespace, owner, kind, queue, priority, gpus, gpu_type, reason, preemptions, cluster_id"
_COUNT = f"INSERT INTO jobs_cohort ({_ALIKE}, jobs) SELECT {_ALIKE}, COUNT(*) FROM jobs_job GROUP BY {_ALIKE}"
_WAIT = "CREATE INDEX job_wait ON jobs_job (({})) WHERE started_at IS NOT NULL"
_STATISTICS = [
    ("jobs_job", "job_by_cohort", " ".join(["1000000"] * 18)),  # So that SQLite takes it only when told to.
    ("jobs_job", "job_wait", "1000000 1"),
    ("jobs_job", "job_preempted", "50000 1 1"),
    ("jobs_cohort", "sqlite_autoindex_jobs_cohort_1", "40000 5000 200 30 10 5 4 3 2 2 1 1"),
    ("jobs_cohort", "cohort_by_namespace", "40000 1000"),
    ("jobs_cohort", "cohort_by_owner", "40000 100"),
]


def add(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute(_WAIT.format("started_at - created_at"))
        _index_names(editor, "name")
        return
    editor.execute(_WAIT.format("julianday(started_at) - julianday(created_at)"))
    for row in _STATISTICS:
        editor.execute("INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", row)
    editor.execute("ANALYZE sqlite_master")  # Reads it.


def remove(apps: Any, editor: Any) -> None:
    editor.execute("DROP INDEX IF EXISTS job_wait")
    if editor.connection.vendor == "postgresql":
        _index_names(editor, "UPPER(name)")


def _index_names(editor: Any, spelt: str) -> None:
    """Where the extension was to be had."""
    with editor.connection.cursor() as cursor:
        if cursor.execute("SELECT to_regclass('job_names')").fetchone()[0]:
            editor.execute("DROP INDEX job_names")
            editor.execute(f"CREATE INDEX job_names ON jobs_job USING gin ({spelt} gin_trgm_ops)")


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0006_absurd_values"),
    ]

    operations = [
        migrations.CreateModel(
            name="Cohort",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("namespace", models.TextField()),
                ("kind", models.TextField()),
                ("queue", models.TextField(blank=True)),
                ("owner", models.TextField(blank=True)),
                ("state", models.TextField()),
                ("jobs", models.IntegerField()),
                ("priority", models.IntegerField()),
                ("gpus", models.IntegerField()),
                ("gpu_type", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("preemptions", models.IntegerField()),
            ],
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                fields=[
                    "state",
                    "namespace",
                    "owner",
                    "kind",
                    "queue",
                    "priority",
                    "gpus",
                    "gpu_type",
                    "reason",
                    "preemptions",
                    "cluster",
                    "created_at",
                    "id",
                    "started_at",
                    "finished_at",
                    "name",
                    "failed_node",
                ],
                name="job_by_cohort",
            ),
        ),
        migrations.AddField(
            model_name="cohort",
            name="cluster",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="jobs.cluster",
            ),
        ),
        migrations.AddConstraint(
            model_name="cohort",
            constraint=models.UniqueConstraint(
                fields=(
                    "state",
                    "namespace",
                    "owner",
                    "kind",
                    "queue",
                    "priority",
                    "gpus",
                    "gpu_type",
                    "reason",
                    "preemptions",
                    "cluster",
                ),
                name="one_cohort_per_group",
            ),
        ),
        migrations.AddIndex(
            model_name="cohort", index=models.Index(fields=["namespace"], name="cohort_by_namespace")
        ),
        migrations.AddIndex(
            model_name="cohort", index=models.Index(fields=["owner"], name="cohort_by_owner")
        ),
        migrations.RemoveIndex(model_name="job", name="job_with_preemptions"),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("preemptions__gt", 0)),
                fields=["created_at", "state"],
                name="job_preempted",
            ),
        ),
        migrations.RunPython(add, remove),
        migrations.RunSQL(_COUNT, migrations.RunSQL.noop),
    ]
