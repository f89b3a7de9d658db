import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("leaderboards", "0003_signed_score"),
        ("submissions", "0010_needs_of_earlier_containers"),
    ]

    operations = [
        migrations.CreateModel(
            name="Resampling",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("scored", "Scored"),
                            ("done", "Done"),
                            ("rejected", "Rejected"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("queue", models.CharField(default="scoring", max_length=64)),
                ("time_limit", models.PositiveIntegerField(blank=True, null=True)),
                ("needs", models.TextField(blank=True, db_default="", default="")),
                ("gpus", models.TextField(blank=True, db_default="", default="")),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("in_background", models.BooleanField(default=False)),
                ("worker", models.CharField(blank=True, max_length=200)),
                ("lease", models.UUIDField(blank=True, null=True)),
                (
                    "due_at",
                    models.DateTimeField(blank=True, db_index=True, default=django.utils.timezone.now, null=True),
                ),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("log", models.TextField(blank=True)),
                (
                    "evaluation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="submissions.evaluation"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
