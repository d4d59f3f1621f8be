from typing import Any

from django.db import migrations, models

_ALIKE = ("namespace", "owner", "kind", "queue", "priority", "gpus", "gpu_type", "reason", "preemptions")


def restore_statistics(apps: Any, editor: Any) -> None:
    """SQLite drops them with the index."""
    if editor.connection.vendor == "sqlite":
        editor.execute("INSERT INTO sqlite_stat1 VALUES ('jobs_job', 'job_with_failed_node', '100000 500 1')")
        editor.execute("ANALYZE sqlite_master")  # Reads it.


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0010_profiles"),
    ]

    operations = [
        migrations.RunPython(migrations.RunPython.noop, restore_statistics),
        migrations.RemoveIndex(model_name="job", name="job_with_failed_node"),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("failed_node__gt", "")),
                fields=[
                    *("failed_node", "created_at", "id", "state", *_ALIKE, "cluster"),
                    *("started_at", "finished_at", "name"),
                ],
                name="job_with_failed_node",
            ),
        ),
        migrations.RunPython(restore_statistics, migrations.RunPython.noop),
    ]
