import django.core.serializers.json
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hosting", "0007_public_results"),
        ("teams", "0003_extensions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="admission",
            name="is_enrolled",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="admission",
            name="link_number",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="admission",
            name="name",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="admission",
            name="roster_team",
            field=models.CharField(blank=True, max_length=60),
        ),
        migrations.AddField(
            model_name="admission",
            name="student_id",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="admission",
            name="used_by",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="team",
            name="roster_name",
            field=models.CharField(blank=True, max_length=60),
        ),
        migrations.CreateModel(
            name="RosterImport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("added", models.JSONField()),
                ("replaced", models.JSONField(encoder=django.core.serializers.json.DjangoJSONEncoder)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "challenge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="roster_imports",
                        to="hosting.challenge",
                    ),
                ),
            ],
        ),
    ]
