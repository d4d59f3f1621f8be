import django.db.models.deletion
from django.db import migrations, models

_ALIKE = "state, kind, queue, priority, gpus, gpu_type, reason, preemptions, cluster_id"
_COUNT = (
    f"INSERT INTO jobs_profile ({_ALIKE}, jobs) SELECT {_ALIKE}, SUM(jobs) FROM jobs_cohort GROUP BY {_ALIKE}"
)


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0009_audit_words"),
    ]

    operations = [
        migrations.CreateModel(
            name="Profile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.TextField()),
                ("queue", models.TextField(blank=True)),
                ("state", models.TextField()),
                ("jobs", models.IntegerField()),
                ("priority", models.IntegerField()),
                ("gpus", models.IntegerField()),
                ("gpu_type", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("preemptions", models.IntegerField()),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="jobs.cluster",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=(
                            "state",
                            "kind",
                            "queue",
                            "priority",
                            "gpus",
                            "gpu_type",
                            "reason",
                            "preemptions",
                            "cluster",
                        ),
                        name="one_profile_per_group",
                    )
                ],
            },
        ),
        migrations.RunSQL(_COUNT, migrations.RunSQL.noop),
    ]
