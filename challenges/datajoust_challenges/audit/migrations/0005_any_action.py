from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("audit", "0004_worker_actions")]

    operations = [migrations.AlterField(model_name="event", name="action", field=models.CharField(max_length=32))]
