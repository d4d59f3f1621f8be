import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField(help_text="Kind and API group.")),
                ("uid", models.TextField(verbose_name="UID")),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("deleted_at", models.DateTimeField(blank=True, null=True, verbose_name="deleted")),
                ("api_version", models.TextField(verbose_name="API version")),
                ("kind", models.TextField()),
                ("owner", models.TextField(blank=True)),
                ("schedule", models.TextField()),
                (
                    "time_zone",
                    models.TextField(blank=True, help_text="Empty where it is the controller's own."),
                ),
                ("suspended", models.BooleanField(default=False)),
                ("concurrency_policy", models.TextField()),
                ("deadline", models.DateTimeField(blank=True, null=True)),
                ("job_kind", models.TextField(blank=True)),
                ("gpus", models.IntegerField(default=0, verbose_name="GPUs")),
                (
                    "problem",
                    models.TextField(blank=True, help_text="What is wrong with the schedule's own text."),
                ),
                (
                    "last_scheduled_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="last scheduled"),
                ),
                ("settled_until", models.DateTimeField()),
                ("due_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                ("manifest", models.JSONField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Cluster",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "identity",
                    models.TextField(help_text="The UID of kube-system, else the URL.", unique=True),
                ),
                ("name", models.TextField()),
                ("url", models.TextField(verbose_name="URL")),
                (
                    "configured",
                    models.BooleanField(
                        default=True, help_text="Other clusters keep their history, out of sight."
                    ),
                ),
                ("simulated", models.BooleanField(default=False)),
                ("trouble", models.TextField(blank=True, help_text="Why the cluster cannot be reached now.")),
                ("trouble_since", models.DateTimeField(blank=True, null=True)),
                ("cron_runner", models.TextField(blank=True, help_text="Whose CRD for Cron is installed.")),
                (
                    "yunikorn_url",
                    models.CharField(
                        blank=True,
                        help_text="Such as http://yunikorn-service.yunikorn:9080",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^https?://[^\\s?#@]+\\Z",
                                "Give an address that starts with http:// or https://.",
                            )
                        ],
                        verbose_name="YuniKorn's address",
                    ),
                ),
                (
                    "platform",
                    models.CharField(
                        blank=True,
                        choices=[("GKE", "GKE"), ("EKS", "EKS"), ("Karpenter", "Karpenter"), ("AKS", "AKS")],
                        help_text="Says how spot and flex-start nodes are labelled.",
                        max_length=16,
                    ),
                ),
                (
                    "node_overrides",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='In place of the platform\'s: {"spot": {"node_selector": {"pool": "spot"}, "tolerate": ["spot"]}, "flex_start": {"queue": "dws"}, "gpu_label": "gpu-model"}',
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField(help_text="Kind and API group.")),
                ("uid", models.TextField(verbose_name="UID")),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("deleted_at", models.DateTimeField(blank=True, null=True, verbose_name="deleted")),
                ("api_version", models.TextField(verbose_name="API version")),
                ("kind", models.TextField()),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("Queued", "Queued"),
                            ("Pending", "Pending"),
                            ("Running", "Running"),
                            ("Suspended", "Suspended"),
                            ("Succeeded", "Succeeded"),
                            ("Failed", "Failed"),
                            ("Cancelled", "Cancelled"),
                            ("Lost", "Lost"),
                        ]
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("message", models.TextField(blank=True)),
                ("state_since", models.DateTimeField()),
                ("owner", models.TextField(blank=True)),
                ("queue", models.TextField(blank=True)),
                ("queue_system", models.TextField(blank=True)),
                ("priority", models.IntegerField(default=0)),
                ("priority_class", models.TextField(blank=True)),
                ("gpus", models.IntegerField(default=0, verbose_name="GPUs")),
                ("suspendable", models.BooleanField(default=True)),
                (
                    "cancellable",
                    models.BooleanField(
                        default=True, help_text="Also one that a limit failed and left suspended."
                    ),
                ),
                ("schedule_uid", models.TextField(blank=True, verbose_name="schedule UID")),
                ("schedule_name", models.TextField(blank=True, verbose_name="schedule")),
                (
                    "slot_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="Empty unless a schedule started it.",
                        null=True,
                        verbose_name="slot",
                    ),
                ),
                ("started_at", models.DateTimeField(blank=True, null=True, verbose_name="started")),
                ("finished_at", models.DateTimeField(blank=True, null=True, verbose_name="finished")),
                (
                    "held_gpus",
                    models.IntegerField(
                        default=0, help_text="By the pods of a finished job.", verbose_name="GPUs still held"
                    ),
                ),
                ("limit_seconds", models.IntegerField(default=0, help_text="Its time limit, if it has one.")),
                ("ran_seconds", models.FloatField(default=0, help_text="Before its present state.")),
                (
                    "waited_seconds",
                    models.FloatField(default=0, help_text="Queued or pending, before its present state."),
                ),
                ("due_at", models.DateTimeField(blank=True, null=True, verbose_name="next limit due")),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Origin",
            fields=[
                ("uid", models.TextField(primary_key=True, serialize=False, verbose_name="UID")),
                ("description", models.JSONField()),
                (
                    "fingerprint",
                    models.TextField(blank=True, help_text="Of the schedule's template that it became."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField(help_text="Kind and API group.")),
                ("uid", models.TextField(verbose_name="UID")),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("deleted_at", models.DateTimeField(blank=True, null=True, verbose_name="deleted")),
                ("system", models.TextField()),
                ("kind", models.TextField()),
                (
                    "parent",
                    models.TextField(blank=True, help_text="The queue that this one feeds, or its cohort."),
                ),
                ("state", models.TextField()),
                ("message", models.TextField(blank=True)),
                (
                    "strict",
                    models.BooleanField(
                        default=False, help_text="A job that does not fit blocks those behind it."
                    ),
                ),
                ("fair", models.BooleanField(default=False, help_text="Its order depends on recent use.")),
                ("preempts", models.BooleanField(default=False)),
                ("reclaims", models.BooleanField(default=False)),
                ("checks", models.JSONField(default=list, verbose_name="admission checks")),
                ("waiting", models.IntegerField(default=0)),
                ("admitted", models.IntegerField(default=0)),
                ("quotas", models.JSONField(default=list)),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                (
                    "schedule",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="jobs.schedule",
                    ),
                ),
                ("expression", models.TextField()),
                ("time_zone", models.TextField(blank=True)),
                ("until", models.DateTimeField()),
                ("next_slot", models.DateTimeField(null=True)),
                ("was_suspended", models.BooleanField(default=False, help_text="When that slot fell.")),
            ],
        ),
        migrations.AddField(
            model_name="schedule",
            name="cluster",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="jobs.cluster",
            ),
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("username", models.TextField(verbose_name="user")),
                ("via", models.TextField()),
                ("action", models.TextField()),
                ("namespace", models.TextField(blank=True)),
                ("kind", models.TextField(blank=True)),
                ("name", models.TextField(blank=True)),
                ("uid", models.TextField(blank=True, db_index=True, verbose_name="UID")),
                ("before", models.TextField(blank=True)),
                ("after", models.TextField(blank=True)),
                (
                    "outcome",
                    models.TextField(
                        choices=[
                            ("done", "Done"),
                            ("unchanged", "Unchanged"),
                            ("pending", "Pending"),
                            ("refused", "Refused"),
                            ("unknown", "Unknown"),
                        ],
                        default="unknown",
                    ),
                ),
                ("message", models.TextField(blank=True)),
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
                "verbose_name_plural": "audit log",
            },
        ),
        migrations.CreateModel(
            name="Gap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first", models.DateTimeField()),
                ("last", models.DateTimeField()),
                ("slots", models.IntegerField(help_text="Counted up to 10,000 at a time.")),
                ("reason", models.TextField()),
                (
                    "schedule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gaps",
                        to="jobs.schedule",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("member", "Member"), ("operator", "Operator")],
                        help_text="A viewer looks. A member submits and acts on their own jobs, an operator on anyone's.",
                        max_length=16,
                    ),
                ),
                (
                    "namespace",
                    models.CharField(
                        help_text="A namespace, or * for all of them.",
                        max_length=63,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(\\*|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)\\Z",
                                "Enter a namespace's name, or * for all.",
                            )
                        ],
                    ),
                ),
                (
                    "max_priority",
                    models.IntegerField(
                        blank=True,
                        help_text="For a member. If empty, any class but those that Kubernetes keeps for itself.",
                        null=True,
                        verbose_name="highest priority",
                    ),
                ),
                (
                    "allow_privileged",
                    models.BooleanField(
                        default=False,
                        help_text="Privileged containers, host paths and host namespaces. These give control of the node.",
                        verbose_name="allow privileged pods",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="auth.group",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Manifest",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("body", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="WaitingResume",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="jobs.job",
                    ),
                ),
                ("via", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="JobPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField(help_text="Kind and API group.")),
                ("uid", models.TextField(verbose_name="UID")),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("deleted_at", models.DateTimeField(blank=True, null=True, verbose_name="deleted")),
                ("job_uid", models.TextField(db_index=True)),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="JobTemplate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("namespace", models.TextField()),
                ("name", models.TextField()),
                ("owner", models.TextField()),
                ("source", models.TextField(help_text="A description or a manifest, as YAML or JSON.")),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="updated")),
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
        ),
        migrations.CreateModel(
            name="KindStatus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField(verbose_name="kind")),
                ("version", models.TextField(blank=True)),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("loading", "Loading"),
                            ("synced", "Synced"),
                            ("missing", "Not installed"),
                            ("forbidden", "Forbidden"),
                            ("failing", "Failing"),
                        ]
                    ),
                ),
                ("message", models.TextField(blank=True)),
                ("since", models.DateTimeField()),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="kinds", to="jobs.cluster"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "kind statuses",
            },
        ),
        migrations.CreateModel(
            name="Pod",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField(help_text="Kind and API group.")),
                ("uid", models.TextField(verbose_name="UID")),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("deleted_at", models.DateTimeField(blank=True, null=True, verbose_name="deleted")),
                ("job_uid", models.TextField(db_index=True, verbose_name="job UID")),
                ("role", models.TextField(blank=True)),
                ("node", models.TextField(blank=True)),
                ("phase", models.TextField()),
                ("stopping", models.BooleanField(default=False)),
                ("reason", models.TextField(blank=True)),
                ("message", models.TextField(blank=True)),
                ("application", models.TextField(blank=True)),
                ("container", models.TextField(blank=True)),
                ("gpus", models.IntegerField(default=0, verbose_name="GPUs")),
                ("restarts", models.IntegerField(default=0)),
                ("exit_code", models.IntegerField(blank=True, null=True)),
                ("started_at", models.DateTimeField(blank=True, null=True, verbose_name="started")),
                ("finished_at", models.DateTimeField(blank=True, null=True, verbose_name="finished")),
                ("failure_reason", models.TextField(blank=True)),
                ("failure", models.TextField(blank=True)),
                ("failed_at", models.DateTimeField(blank=True, null=True, verbose_name="failed")),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PriorityClass",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField(help_text="Kind and API group.")),
                ("uid", models.TextField(verbose_name="UID")),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("deleted_at", models.DateTimeField(blank=True, null=True, verbose_name="deleted")),
                ("kind", models.TextField()),
                ("value", models.IntegerField()),
                ("description", models.TextField(blank=True)),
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
                "verbose_name_plural": "priority classes",
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReportedLine",
            fields=[
                (
                    "queue",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="jobs.queue",
                    ),
                ),
                ("order", models.JSONField(help_text="The namespace, name and priority of each Workload.")),
            ],
        ),
        migrations.CreateModel(
            name="QueueEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField(help_text="Kind and API group.")),
                ("uid", models.TextField(verbose_name="UID")),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("deleted_at", models.DateTimeField(blank=True, null=True, verbose_name="deleted")),
                ("job_uid", models.TextField(db_index=True, verbose_name="job UID")),
                ("system", models.TextField()),
                ("queue", models.TextField()),
                ("requests", models.JSONField(default=dict)),
                ("gpus", models.IntegerField(default=0, verbose_name="GPUs")),
                ("limit_seconds", models.IntegerField(default=0)),
                ("held_in", models.TextField(blank=True)),
                ("flavors", models.JSONField(default=dict)),
                ("held_since", models.DateTimeField(blank=True, null=True)),
                ("gang_size", models.IntegerField(default=0)),
                ("gang_reserved", models.IntegerField(default=0)),
                ("roles", models.IntegerField(default=1)),
                ("divisible", models.BooleanField(default=False)),
                ("preempted_by", models.TextField(blank=True)),
                ("raw_message", models.TextField(blank=True)),
                ("priority", models.IntegerField(default=0)),
                ("priority_class", models.TextField(blank=True)),
                ("placements", models.JSONField(default=dict)),
                ("in_line", models.BooleanField(default=False)),
                ("in_line_since", models.DateTimeField()),
                ("state", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("message", models.TextField(blank=True)),
                ("since", models.DateTimeField(blank=True, null=True)),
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
                "verbose_name_plural": "queue entries",
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Runtime",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField(help_text="Kind and API group.")),
                ("uid", models.TextField(verbose_name="UID")),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(verbose_name="created")),
                ("deleted_at", models.DateTimeField(blank=True, null=True, verbose_name="deleted")),
                ("framework", models.TextField(blank=True)),
                ("spec", models.JSONField()),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Tally",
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
        ),
        migrations.CreateModel(
            name="Transition",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("Queued", "Queued"),
                            ("Pending", "Pending"),
                            ("Running", "Running"),
                            ("Suspended", "Suspended"),
                            ("Succeeded", "Succeeded"),
                            ("Failed", "Failed"),
                            ("Cancelled", "Cancelled"),
                            ("Lost", "Lost"),
                        ]
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("message", models.TextField(blank=True)),
                ("at", models.DateTimeField(help_text="By the cluster's clock, where it says.")),
                ("seen_at", models.DateTimeField(verbose_name="seen")),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="transitions", to="jobs.job"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddConstraint(
            model_name="schedule",
            constraint=models.UniqueConstraint(fields=("uid", "cluster"), name="one_schedule_per_uid"),
        ),
        migrations.AddConstraint(
            model_name="gap",
            constraint=models.UniqueConstraint(fields=("schedule", "first"), name="one_gap_per_slot"),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("group__isnull", True), ("user__isnull", False)),
                    models.Q(("group__isnull", False), ("user__isnull", True)),
                    _connector="OR",
                ),
                name="grant_to_user_or_group",
                violation_error_message="Choose either a user or a group.",
            ),
        ),
        migrations.AddField(
            model_name="waitingresume",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("deleted_at", None)), fields=["source", "cluster"], name="job_present"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["created_at"], name="job_newest"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "created_at"], name="job_by_state"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["namespace", "created_at"], name="job_by_namespace"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["schedule_uid", "created_at"], name="job_by_schedule"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["name"], name="job_by_name"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["owner", "created_at"], name="job_by_owner"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="job_due"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("held_gpus__gt", 0)), fields=["finished_at"], name="job_holding"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("state", "Failed")), fields=["finished_at"], name="job_failed"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(fields=("uid", "cluster"), name="one_job_per_uid"),
        ),
        migrations.AddIndex(
            model_name="jobpart",
            index=models.Index(
                condition=models.Q(("deleted_at", None)), fields=["source", "cluster"], name="part_present"
            ),
        ),
        migrations.AddConstraint(
            model_name="jobpart",
            constraint=models.UniqueConstraint(fields=("uid", "cluster"), name="one_jobpart_per_uid"),
        ),
        migrations.AddConstraint(
            model_name="jobtemplate",
            constraint=models.UniqueConstraint(
                fields=("namespace", "name", "cluster"), name="one_template_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="kindstatus",
            constraint=models.UniqueConstraint(fields=("cluster", "source"), name="one_status_per_kind"),
        ),
        migrations.AddIndex(
            model_name="pod",
            index=models.Index(
                condition=models.Q(("deleted_at", None)), fields=["source", "cluster"], name="pod_present"
            ),
        ),
        migrations.AddConstraint(
            model_name="pod",
            constraint=models.UniqueConstraint(fields=("uid", "cluster"), name="one_pod_per_uid"),
        ),
        migrations.AddConstraint(
            model_name="priorityclass",
            constraint=models.UniqueConstraint(fields=("uid", "cluster"), name="one_priorityclass_per_uid"),
        ),
        migrations.AddConstraint(
            model_name="queue",
            constraint=models.UniqueConstraint(fields=("uid", "cluster"), name="one_queue_per_uid"),
        ),
        migrations.AddIndex(
            model_name="queueentry",
            index=models.Index(
                condition=models.Q(("deleted_at", None)), fields=["source", "cluster"], name="entry_present"
            ),
        ),
        migrations.AddIndex(
            model_name="queueentry",
            index=models.Index(
                condition=models.Q(("deleted_at", None), ("in_line", True)),
                fields=[
                    "cluster",
                    "system",
                    "-priority",
                    "in_line_since",
                    "uid",
                    "namespace",
                    "queue",
                    "gpus",
                    "in_line",
                    "deleted_at",
                ],
                name="entry_line",
            ),
        ),
        migrations.AddIndex(
            model_name="queueentry",
            index=models.Index(
                condition=models.Q(("deleted_at", None), models.Q(("held_in", ""), _negated=True)),
                fields=["cluster", "system", "held_in"],
                name="entry_held",
            ),
        ),
        migrations.AddConstraint(
            model_name="queueentry",
            constraint=models.UniqueConstraint(fields=("uid", "cluster"), name="one_queueentry_per_uid"),
        ),
        migrations.AddConstraint(
            model_name="runtime",
            constraint=models.UniqueConstraint(fields=("uid", "cluster"), name="one_runtime_per_uid"),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(
                fields=("namespace", "kind", "queue", "owner", "state", "cluster"), name="one_tally_per_group"
            ),
        ),
    ]
