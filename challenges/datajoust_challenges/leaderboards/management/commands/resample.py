from collections.abc import Mapping
from typing import Any

from django.core.management.base import BaseCommand

from datajoust import Refused, Rejected
from datajoust.core.errors import counted
from datajoust.results import Result, Split
from datajoust.scoring.work import run
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.leaderboards.models import Placing
from datajoust_challenges.submissions.models import RANKED_DECIMALS, Breakdown, Evaluation, Resamples, Score
from datajoust_challenges.submissions.scoring import work_order


class Command(BaseCommand):
    help = "Bring what intervals and comparisons need up to date, by scoring files again. No score changes."

    def handle(self, *args: Any, **options: Any) -> None:
        ranked = set(Placing.objects.filter(until=None).values_list("score__evaluation", flat=True))
        scored = set(Score.objects.values_list("evaluation", flat=True))
        done, self._without_resamples = 0, set[int]()
        evaluations = Evaluation.objects.select_related("submission__team", "version")
        for number in sorted(scored, key=lambda one: (one not in ranked, -one)):  # Boards are right soonest this way.
            try:
                done += sum(map(self._renew, evaluations.filter(pk=number)))
            except Refused as refusal:
                self.stderr.write(f"Evaluation {number} is left: {refusal}")
        self.stdout.write(f"Resampled {counted(done, 'evaluation')}.")

    def _renew(self, evaluation: Evaluation) -> bool:
        if evaluation.version_id in self._without_resamples:
            return False
        if evaluation.stage and not evaluation.version.scorer.description.gives_resamples:
            return False
        if evaluation.stage:
            raise Refused("a container's answers are not kept.")
        if (report := run(*work_order(evaluation))).problems:
            raise Rejected(*report.problems)
        results, scores = report.results, list(evaluation.scores.all())
        if not any(result.resamples for result in results.values()):  # A plug-in need not say so beforehand.
            self._without_resamples.add(evaluation.version_id)
            return False
        now: dict[str, float] = {split: result.score for split, result in results.items()}
        if any(abs(now[one.split] - one.value) > 10 ** (2 - RANKED_DECIMALS) for one in scores):
            raise Refused("it scores differently now, so rescore its track.")
        return _store(evaluation, scores, results)


def _store(evaluation: Evaluation, scores: list[Score], results: Mapping[Split, Result]) -> bool:
    """Whether anything was missing or out of date."""
    breakdowns, sent = Breakdown.stored(evaluation, results), evaluation.submission
    with locked(sent.challenge):
        stored = {one.score_id: bytes(one.values) for one in Resamples.objects.filter(score__in=scores)}
        new = [one for one in Resamples.of(scores, results) if one.values != stored.get(one.score_id)]
        for one in new:
            # A new row, since web servers keep what they have read of an old one.
            Resamples.objects.filter(score=one.score).delete()
            one.save()
            Placing.objects.filter(score=one.score).update(resamples=one)
        known = Breakdown.objects.filter(evaluation=evaluation)
        if changed := [one for one in breakdowns if not known.filter(sha256=one.sha256).exists()]:
            known.delete()
            Breakdown.objects.bulk_create(changed)
        if new:
            note_change([sent.board], sent.team_id)
    return bool(new or changed)
