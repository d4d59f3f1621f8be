"""Indexes for the lists of pods, queue entries and the audit log."""

from typing import Any

from django.db import migrations, models

# Rows for each value, in a million. Without them SQLite takes any two filters to be as narrow as each other.
_ROWS = {
    "name": 2,
    "username": 2000,
    "namespace": 10_000,
    "outcome": 50_000,
    "action": 100_000,
    "via": 400_000,
}


def add_statistics(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "sqlite":
        for field, rows in _ROWS.items():
            row = [f"audit_by_{field}", f"1000000 {rows} 1"]
            editor.execute("INSERT INTO sqlite_stat1 VALUES ('jobs_auditentry', %s, %s)", row)
        editor.execute("ANALYZE sqlite_master")  # Reads them.


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0007_cohorts"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["namespace", "at"], name="audit_by_namespace"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["username", "at"], name="audit_by_username"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["action", "at"], name="audit_by_action"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["outcome", "at"], name="audit_by_outcome"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["via", "at"], name="audit_by_via"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["name", "at"], name="audit_by_name"),
        ),
        migrations.AddIndex(
            model_name="pod",
            index=models.Index(fields=["name"], name="pod_by_name"),
        ),
        migrations.AddIndex(
            model_name="queueentry",
            index=models.Index(fields=["name"], name="entry_by_name"),
        ),
        migrations.AddIndex(
            model_name="queueentry",
            index=models.Index(condition=models.Q(("in_line", True)), fields=["id"], name="entry_in_line"),
        ),
        migrations.RunPython(add_statistics, migrations.RunPython.noop),
    ]
