"""Running an entry again, and comparing the results."""

from collections.abc import Collection
from math import isclose

from datajoust.resampling.certainty import interval
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Round
from datajoust_challenges.jobs.models import State
from datajoust_challenges.review.access import reviewing
from datajoust_challenges.review.finalists import needs_system
from datajoust_challenges.review.models import Audit, Entry
from datajoust_challenges.review.objections import file_objection
from datajoust_challenges.submissions.models import Evaluation, Resamples, Score, Submission
from datajoust_challenges.submissions.services.intake import queue_evaluations
from datajoust_challenges.teams.services import trial_team

_SAME_BYTES = ("board", "file_name", "sha256", "size", "stored_in", "container")
_EXACT = 1e-9
_RULE = "A result must be reproducible."


def why_not(entry: Entry) -> str:
    """Empty where it can be run again."""
    if entry.submission is None:
        return "Its score comes from raters, so there is nothing to run again."
    if needs_system(entry):
        return "It was measured on the team's own hardware, so the site cannot run it again."
    return "" if entry.stands else "It no longer stands."


def request_audit(by: Person, entry: Entry) -> Audit:
    with organizing(by, entry.board.round.challenge), reviewing(entry.board.round):
        entry.refresh_from_db()
        if reason := why_not(entry):
            raise NotAccepted(reason)
        if entry.audits.filter(verdict=Audit.Verdict.RUNNING).exists():
            raise NotAccepted("It is being audited already.")
        return rerun(by, entry)


def rerun(by: Person | None, entry: Entry) -> Audit:
    """Without an organizer, it is the one that the seed drew. The caller holds the challenge's lock."""
    challenge, content = entry.board.round.challenge, {name: getattr(entry.submission, name) for name in _SAME_BYTES}
    copy = Submission.objects.create(team=trial_team(challenge), method=f"Audit of {str(entry).lower()}", **content)
    queue_evaluations(copy, entry.board)
    record(by, challenge, Action.AUDIT_STARTED, f"{entry}{'' if by else ', drawn by the seed'}", team=entry.team)
    return Audit.objects.create(entry=entry, rerun=copy, is_drawn=by is None)


def scores_of(audit: Audit) -> dict[str, tuple[float | None, float | None]]:
    """By split: the entry's score and the re-run's. For organizers alone."""
    sent = (audit.entry.submission_id, audit.rerun_id)
    current = Score.objects.filter(evaluation__is_current=True).values_list("split", "value")
    first, second = (dict(current.filter(evaluation__submission=pk)) for pk in sent)
    return {split: (first.get(split), second.get(split)) for split in audit.entry.board.version.ranked_splits}


def settle(round_: Round) -> None:
    for audit in Audit.objects.filter(entry__board__round=round_, verdict=Audit.Verdict.RUNNING):
        entry, sent = audit.entry, [audit.entry.submission_id, audit.rerun_id]
        evaluations = Evaluation.objects.filter(submission__in=sent, is_current=True).order_by("submission")
        if not all(one.is_finished for one in evaluations):
            continue
        scores = scores_of(audit)
        audit.verdict = _verdict(evaluations[1], scores, _agreeing_across_devices(*evaluations))
        audit.save(update_fields=["verdict"])
        changes = [[split, str(first), str(second)] for split, (first, second) in scores.items()]
        subject = f"{entry}: {audit.get_verdict_display().lower()}"
        record(None, round_.challenge, Action.AUDIT_FINISHED, subject, team=entry.team, changes=changes)
        if audit.verdict == Audit.Verdict.DIFFERS:
            file_objection(None, None, entry, _RULE, "The audit ran this entry again, and did not get its result.")


def _verdict(
    rerun: Evaluation, scores: dict[str, tuple[float | None, float | None]], agreeing: Collection[str] = ()
) -> Audit.Verdict:
    """`agreeing` are splits whose scores need not be close."""
    if rerun.state not in (State.SCORED, State.REJECTED):
        return Audit.Verdict.FAILED
    scorer = rerun.version.scorer
    tolerance, exact = scorer.description.rerun_tolerance, _EXACT
    if scorer.measure.has_unit:  # An error in dollars differs between processors by more, and one in farads never does.
        tolerance, exact = max(tolerance, _EXACT), 0
    agree = all(
        first is not None and second is not None and isclose(first, second, rel_tol=tolerance, abs_tol=exact)
        for split, (first, second) in scores.items()
        if split not in agreeing
    )
    return Audit.Verdict.REPRODUCED if agree else Audit.Verdict.DIFFERS


def _agreeing_across_devices(earlier: Evaluation, rerun: Evaluation) -> set[str]:
    """Another device rounds differently, which moves a network as another seed would. The interval covers that."""
    again, splits = {score.split: score for score in rerun.scores.all()}, set()
    for resamples in Resamples.objects.filter(score__evaluation=earlier, score__split__in=again):
        first, second = resamples.score, again[resamples.score.split]
        devices = {first.result.get("device"), second.result.get("device")}
        ends = interval(resamples.as_array(), first.value, rerun.version.measure)
        if len(devices) == 2 and all(devices) and ends and ends[0] <= second.value <= ends[1]:
            splits.add(first.split)
    return splits
