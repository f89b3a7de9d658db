from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("hosting", "0004_last_published")]

    operations = [migrations.AddField("round", "extended_to", models.DateTimeField(blank=True, null=True))]
