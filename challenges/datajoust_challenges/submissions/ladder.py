"""Whether the Ladder withholds a public score. It is decided once, as the score is recorded."""

from datajoust.resampling.ladder import climbs
from datajoust.results import Result
from datajoust_challenges.review.models import Entry
from datajoust_challenges.submissions.models import Evaluation, Score
from datajoust_challenges.submissions.quotas import counted_against


def withholds(evaluation: Evaluation, public: Result) -> bool:
    """The caller holds the challenge's lock, so that two scores of one team are judged one after the other."""
    submission, measure = evaluation.submission, evaluation.version.measure
    team = submission.team
    if not evaluation.version.scorer.spec.ladder or team.is_baseline or team.is_trial:
        return False
    if Entry.objects.filter(submission=submission).exclude(fixes=None).exists():  # A fix counts whatever it scores.
        return False
    # What a member saw in an earlier team counts too, or leaving and joining would start the Ladder again.
    theirs = counted_against(team).filter(board=submission.board_id, disqualification="")
    steps = Score.objects.filter(
        evaluation__submission__in=theirs, evaluation__version=evaluation.version, split="public", is_withheld=False
    )
    best = steps.select_related("resamples").order_by("-value" if measure.higher_is_better else "value").first()
    return best is not None and not climbs(
        public.score, public.resamples, best.value, best.resamples.as_array(), measure
    )
