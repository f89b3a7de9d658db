from typing import Any

from django.db import migrations, models
from django.utils import timezone


def queue_resamplings(apps: Any, schema_editor: Any) -> None:
    """Or earlier intervals would be ranked against new ones. A revealed round keeps those that it has published.

    Long jobs came after the new intervals, and a container's answers are not kept.
    """
    now, job = timezone.now(), apps.get_model("leaderboards", "Resampling")
    is_due = models.Q(finalists=None, reveal_at__lte=now) & ~models.Q(extended_to__gte=now)
    is_revealed = models.Q(reviewed_at__lte=now) | is_due
    rounds = apps.get_model("hosting", "Round").objects.exclude(is_revealed)
    files = apps.get_model("submissions", "Evaluation").objects.filter(state="scored", queue="scoring", stage="")
    wanted = files.filter(submission__board__round__in=rounds).values_list("pk", flat=True)
    placings = apps.get_model("leaderboards", "Placing").objects.filter(until=None)
    ranked = set(placings.values_list("score__evaluation", flat=True))
    in_order = sorted(wanted, key=lambda one: (one not in ranked, -one))  # Boards are right soonest this way.
    job.objects.bulk_create((job(evaluation_id=one, in_background=True) for one in in_order), batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("hosting", "0005_extended_to"), ("leaderboards", "0004_resampling")]

    operations = [migrations.RunPython(queue_resamplings, migrations.RunPython.noop)]
