from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def note_spent_files_again(apps: Any, schema_editor: Any) -> None:
    """Only the first challenge to spend a file was noted. Without their marks, the upkeep notes the others too."""
    apps.get_model("hosting", "Board").objects.update(revealed_version=None, unsealed_version=None)


class Migration(migrations.Migration):
    dependencies = [
        ("hosting", "0005_extended_to"),
    ]

    operations = [
        migrations.CreateModel(
            name="FormerName",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(max_length=64, unique=True)),
            ],
        ),
        migrations.AlterModelOptions(
            name="board",
            options={"ordering": ["track__is_retired", "track__position", "pk"]},
        ),
        migrations.AddField(
            model_name="challenge",
            name="is_archived",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="track",
            name="is_edited",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="track",
            name="is_retired",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="track",
            name="left_rounds",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="trackversion",
            name="chosen_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="trackversion",
            name="is_discarded",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="spentfile",
            name="sha256",
            field=models.CharField(max_length=64),
        ),
        migrations.AddConstraint(
            model_name="spentfile",
            constraint=models.UniqueConstraint(fields=("sha256", "challenge"), name="spent_once_per_challenge"),
        ),
        migrations.AddField(
            model_name="formername",
            name="challenge",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="former_names", to="hosting.challenge"
            ),
        ),
        migrations.RunPython(note_spent_files_again, migrations.RunPython.noop),
    ]
