from typing import Any

from django.core.management.base import BaseCommand
from django.db.models import Q

from datajoust import Refused
from datajoust.errors import counted
from datajoust_challenges.leaderboards.models import Change
from datajoust_challenges.rules import locked
from datajoust_challenges.submissions.models import RANKED_DECIMALS, Breakdown, Evaluation, Resamples
from datajoust_challenges.submissions.scoring import evaluate_files


class Command(BaseCommand):
    help = "Fill in what intervals and comparisons need, by scoring files again. No score changes."

    def handle(self, *args: Any, **options: Any) -> None:
        lacking = Evaluation.objects.filter(
            Q(scores__resamples=None) | Q(breakdown=None), scores__isnull=False
        ).distinct()
        done, self._without_resamples = 0, set[int]()
        for number in list(lacking.values_list("pk", flat=True)):
            try:
                done += self._fill(Evaluation.objects.select_related("submission__team", "version").get(pk=number))
            except Refused as refusal:
                self.stderr.write(f"Evaluation {number} is left: {refusal}")
        self.stdout.write(f"Resampled {counted(done, 'evaluation')}.")

    def _fill(self, evaluation: Evaluation) -> bool:
        if evaluation.version_id in self._without_resamples:
            return False
        if evaluation.stage and not evaluation.version.scorer.benchmark.gives_resamples:
            return False
        if evaluation.stage:
            raise Refused("a container's answers are not kept.")
        results, scores = evaluate_files(evaluation), list(evaluation.scores.all())
        if not any(result.resamples for result in results.values()):  # A plug-in need not say so beforehand.
            self._without_resamples.add(evaluation.version_id)
            return False
        now: dict[str, float] = {split: result.score for split, result in results.items()}
        if any(abs(now[one.split] - one.value) > 10 ** (2 - RANKED_DECIMALS) for one in scores):
            raise Refused("it scores differently now, so rescore its track.")
        breakdown = Breakdown.stored(evaluation, results)
        with locked((sent := evaluation.submission).challenge):
            Resamples.objects.bulk_create(Resamples.of(scores, results), ignore_conflicts=True)
            Breakdown.objects.bulk_create(breakdown, ignore_conflicts=True)
            Change.note([sent.board], sent.team_id)
        return True
