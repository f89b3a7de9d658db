from typing import Any

from django.core.management.base import BaseCommand

from datajoust import Refused
from datajoust.core.errors import counted
from datajoust_challenges.leaderboards.models import Placing
from datajoust_challenges.leaderboards.resampling import resample
from datajoust_challenges.submissions.models import Evaluation, Score


class Command(BaseCommand):
    help = "Bring what intervals and comparisons need up to date, by scoring files again. No score changes."

    def handle(self, *args: Any, **options: Any) -> None:
        ranked = set(Placing.objects.filter(until=None).values_list("score__evaluation", flat=True))
        scored = set(Score.objects.values_list("evaluation", flat=True))
        done, without_resamples = 0, set[int]()
        evaluations = Evaluation.objects.select_related("submission__team", "version")
        for number in sorted(scored, key=lambda one: (one not in ranked, -one)):  # Boards are right soonest this way.
            for evaluation in evaluations.filter(pk=number).exclude(version__in=without_resamples):
                try:
                    if (has_changed := resample(evaluation)) is None:
                        without_resamples.add(evaluation.version_id)
                    done += bool(has_changed)
                except Refused as refusal:
                    self.stderr.write(f"Evaluation {number} is left: {refusal}")
        self.stdout.write(f"Resampled {counted(done, 'evaluation')}.")
