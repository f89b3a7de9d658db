from typing import Any

from django.core.management.base import BaseCommand

from datajoust import Refused
from datajoust.errors import counted
from datajoust_challenges.submissions.models import Evaluation, Resamples
from datajoust_challenges.submissions.recording import RANKED_DECIMALS
from datajoust_challenges.submissions.scoring import evaluate_files


class Command(BaseCommand):
    help = "Give scores that have no resamples theirs, by scoring their files again. No score changes."

    def handle(self, *args: Any, **options: Any) -> None:
        lacking = Evaluation.objects.filter(scores__isnull=False, scores__resamples=None).distinct()
        done = 0
        for number in list(lacking.values_list("pk", flat=True)):
            try:
                done += self._fill(Evaluation.objects.select_related("submission__team", "version").get(pk=number))
            except Refused as refusal:
                self.stderr.write(f"Evaluation {number} is left: {refusal}")
        self.stdout.write(f"Resampled {counted(done, 'evaluation')}.")

    def _fill(self, evaluation: Evaluation) -> bool:
        if evaluation.stage:
            raise Refused("a container's answers are not kept.")
        results, scores = evaluate_files(evaluation), list(evaluation.scores.filter(resamples=None))
        now: dict[str, float] = {split: result.score for split, result in results.items()}
        if any(abs(now[one.split] - one.value) > 10 ** (2 - RANKED_DECIMALS) for one in scores):
            raise Refused("it scores differently now, so rescore its track.")
        return bool(Resamples.objects.bulk_create(Resamples.of(scores, results), ignore_conflicts=True))
