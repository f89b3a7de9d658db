from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("hosting", "0003_default_quota")]

    operations = [
        migrations.CreateModel(
            "LastPublished",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digests", models.JSONField()),
                ("challenge", models.OneToOneField("hosting.challenge", models.CASCADE, related_name="+")),
            ],
        ),
    ]
