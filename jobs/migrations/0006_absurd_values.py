"""Shortens a job's values where together they are too long for an index of PostgreSQL's.

The index comes in the next migration: one made in this transaction would still take in the old rows.
"""

from typing import Any

from django.db import migrations


def shorten(apps: Any, editor: Any) -> None:
    if editor.connection.vendor != "postgresql":
        return
    cut = ", ".join(f"{name} = LEFT({name}, 63)" for name in ("reason", "queue", "gpu_type"))
    size = "octet_length(namespace || owner || queue || gpu_type || reason || name || failed_node)"
    tallied = "namespace, kind, queue, owner, state, cluster_id"
    with editor.connection.cursor() as cursor:
        if cursor.execute(f"UPDATE jobs_job SET {cut} WHERE {size} > 2500").rowcount:
            cursor.execute("DELETE FROM jobs_tally")
            cursor.execute(
                f"INSERT INTO jobs_tally ({tallied}, jobs) SELECT {tallied}, COUNT(*) FROM jobs_job GROUP BY {tallied}"
            )


class Migration(migrations.Migration):
    dependencies = [("jobs", "0005_long_lists")]

    operations = [migrations.RunPython(shorten, migrations.RunPython.noop)]
