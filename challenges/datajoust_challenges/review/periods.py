"""A review's beginning, the teams and submissions that it takes, and its end, which is the reveal."""

import hashlib
import logging
import secrets
from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.urls import reverse
from django.utils import timezone

from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import locked, organizing
from datajoust_challenges.hosting.models import Board, Round, unclosed
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.jobs import dispatch, policy
from datajoust_challenges.jobs.models import UNFINISHED, State
from datajoust_challenges.leaderboards.placings import place
from datajoust_challenges.leaderboards.standings import ranked
from datajoust_challenges.review import audits, finalists
from datajoust_challenges.review.access import reviewing, tell
from datajoust_challenges.review.models import Audit, Entry, Objection, Outcome, Review
from datajoust_challenges.review.outcomes import update_outcomes
from datajoust_challenges.submissions.models import Evaluation, Score, Submission
from datajoust_challenges.submissions.sources import entries_of
from datajoust_challenges.teams.models import Team

logger = logging.getLogger(__name__)


def advance_reviews() -> None:
    closed = Round.objects.filter(finalists__isnull=False, reviewed_at=None).exclude(unclosed())
    for round_ in closed.select_related("challenge"):
        try:
            with locked(round_.challenge):
                for current in closed.filter(pk=round_.pk):
                    advance(current)
        except Exception:  # One round's fault must not hold up another's.
            logger.exception("Could not advance the review of round %s", round_.pk)


def advance(round_: Round) -> None:
    """Do whatever is due. The caller holds the challenge's lock."""
    if hasattr(round_, "review"):
        _admit_late(round_)
    elif not unsettled(round_):
        _begin(round_)
    audits.settle(round_)
    finalists.follow_scoring(round_)
    if round_.reveal_at and round_.reveal_at <= timezone.now() and not unsettled(round_):
        _end(round_)


def unsettled(round_: Round) -> list[str]:
    """What holds up the review's beginning or, once it has begun, the reveal."""
    sent = {"submission__board__round": round_, "submission__team__is_trial": False, "submission__disqualification": ""}
    evaluations = Evaluation.objects.filter(is_current=True, **sent)
    counts = {"submissions being scored": evaluations.filter(state__in=UNFINISHED).count()}
    if hasattr(round_, "review"):
        entries = Entry.objects.filter(board__round=round_).select_related("team", "submission")
        ours = {"entry__board__round": round_}
        counts |= {
            "open objections": Objection.objects.filter(state=Objection.State.OPEN, **ours).count(),
            "entries to be fixed": sum(one.awaits_fix for one in entries),
            "fixes to be signed off": sum(
                one.stands and bool(one.fixes_id) and not one.signed_off_at for one in entries
            ),
            "running audits": Audit.objects.filter(verdict=Audit.Verdict.RUNNING, **ours).count(),
        }
        is_late = round_.reveal_at is not None and round_.reveal_at <= round_.review.begun_at
        others = ["a new time, since the review began after the one that was set"] * is_late
    else:
        counts["failed submissions, to retry or disqualify"] = evaluations.filter(state=State.FAILED).count()
        counts |= sum((Counter(entries_of(board).undecided()) for board in round_.boards.all()), Counter[str]())
        is_early = round_.ends_at is None or timezone.now() < round_.ends_at + policy.lease_length() / 2
        others = ["the last uploads"] * is_early
    return [f"{name} ({count})" for name, count in counts.items() if count] + others


def drawn_order(seed: str, numbers: Iterable[int]) -> list[int]:
    """By the SHA-256 of `SEED:NUMBER`, so that anyone can check a draw."""
    return sorted(numbers, key=lambda number: hashlib.sha256(f"{seed}:{number}".encode()).digest())


def _begin(round_: Round) -> None:
    review = Review.objects.create(round=round_, seed=secrets.token_hex(8))
    record(None, round_.challenge, Action.REVIEW_BEGUN, f"{round_}, with the seed {review.seed}")
    for board in round_.boards.all():
        teams = drawn_order(review.seed, _best_teams(board))
        reviewers = [*teams[1:], *teams[:1]] if len(teams) > 1 else [None] * len(teams)
        entries = _enter(None, board, dict(zip(teams, reviewers, strict=True)))
        can_rerun = {one.submission_id or 0: one for one in entries if not audits.why_not(one)}
        for submission_id in drawn_order(review.seed, can_rerun)[:1]:
            audits.rerun(None, can_rerun[submission_id])


def add_finalist(by: Person, board: Board, team_name: str) -> None:
    """The organizers review it themselves."""
    with organizing(by, challenge := board.round.challenge), reviewing(board.round):
        team = challenge.teams.filter(name__iexact=team_name.strip(), is_baseline=False).first()
        if team and board.review_entries.filter(team=team).exists():
            raise NotAccepted(f"{team} is a finalist already.")
        if team is None or not _enter(by, board, {team.pk: None}):
            raise NotAccepted(f'No team "{team_name}" is ranked on {board.track}.')


def _end(round_: Round) -> None:
    round_.reviewed_at = timezone.now()
    round_.save(update_fields=["reviewed_at"])
    for board in round_.boards.all():
        # At once, so that the link to the final board never shows it as it was before.
        place(board, set(board.review_entries.values_list("team", flat=True)))
    round_.challenge.carry_again()
    record(None, round_.challenge, Action.REVIEW_PUBLISHED, round_)


def cancel(by: Person, round_: Round, **_: object) -> list[str]:
    """As its round is reopened. A new review begins at the next close. Returns what the organizer must confirm."""
    if not hasattr(round_, "review"):
        return []
    entries = Entry.objects.filter(board__round=round_)
    warnings = [f"This cancels the review of {round_}, and deletes its descriptions, objections and decisions."]
    if entries.exclude(description="").exists():
        warnings.append("Finalists have been able to read one another's methods, and other teams have not.")
    if (fixes := Evaluation.objects.filter(submission__in=entries.exclude(fixes=None).values("submission"))).exists():
        warnings.append("The fixes that finalists sent are cancelled. They cost no quota, and can be sent again.")
    dispatch.cancel(fixes, forget_start=True)
    Score.objects.filter(evaluation__in=fixes).delete()
    fixes.filter(state=State.SCORED).update(state=State.CANCELLED, started_at=None)
    text = "The round is open again. Finalists are chosen anew when it closes."
    path = round_.challenge.get_absolute_url()
    tell(round_, set(entries.values_list("team", flat=True)), f"The review of {round_} is cancelled", text, path)
    entries.delete()
    Review.objects.filter(round=round_).delete()
    Round.objects.filter(pk=round_.pk).update(reviewed_at=None)
    record(by, round_.challenge, Action.REVIEW_CANCELLED, round_)
    return warnings


def _best_teams(board: Board) -> set[int]:
    """By public rank, since being a finalist must say nothing of a private score."""
    entries = entries_of(board)
    rows = (row for by in entries.rankings for row in ranked(entries.best("public", by)))
    most = board.round.finalists or 0
    return {row.team_id for row in rows if not row.is_baseline and row.entries and row.rank <= most}


def _enter(by: Person | None, board: Board, reviewers: dict[int, int | None]) -> list[Entry]:
    """For each of these teams, what decides its final rank."""
    rows = entries_of(board).deciding()
    deciding = dict.fromkeys((row.team_id, row.submission_id or None) for row in rows if row.team_id in reviewers)
    return _add(by, board, [(team, submission, reviewers[team]) for team, submission in deciding])


def _add(by: Person | None, board: Board, wanted: list[tuple[int, int | None, int | None]]) -> list[Entry]:
    entries = [
        Entry.objects.create(board=board, team_id=team, submission_id=submission, reviewer_id=reviewer)
        for team, submission, reviewer in wanted
    ]
    for entry in entries:
        assigned = [["reviewer", "", str(entry.reviewer or "the organizers")]]
        record(by, board.round.challenge, Action.FINALIST_ENTERED, entry, team=entry.team, changes=assigned)
    if not board.round.is_revealed:
        path = f"{reverse('review', args=[board.round.challenge.name])}?round={board.round.name}"
        text = "Describe your method, and review the entry that you are assigned."
        tell(board.round, [entry.team_id for entry in entries], f"You are a finalist in {board}", text, path)
    return entries


def readmit(board: Board, team: Team, submission_id: int | None, **_: Any) -> None:
    """What was out as the review began gets the place that it would have had."""
    if not hasattr(board.round, "review"):
        return
    entries = list(board.review_entries.filter(team=team))
    if not entries and board.round.is_under_review and team.pk in _best_teams(board):
        _enter(None, board, {team.pk: None})
    elif entries and submission_id and all(entry.submission_id != submission_id for entry in entries):
        _displace(board, team, submission_id, [entry for entry in entries if not entry.fixes_id])


def _admit_late(round_: Round) -> None:
    """So does what had no score then, and has one since an organizer's retry."""
    scored = Evaluation.objects.filter(submission__board__round=round_, state=State.SCORED)
    in_time = scored.filter(finished_at__lte=round_.review.begun_at).values("submission")
    late = Submission.objects.filter(pk__in=scored.filter(is_current=True).values("submission")).exclude(pk__in=in_time)
    for one in late.filter(review_entry=None, disqualification="", team__is_trial=False, team__is_baseline=False):
        readmit(one.board, one.team, one.pk)


def _displace(board: Board, team: Team, submission_id: int, entries: list[Entry]) -> None:
    # Entries that have fallen keep their places in this order, since nothing unreviewed may take those.
    rivals = {entry.submission_id or 0 for entry in entries if entry.outcome != Outcome.VOID} | {submission_id}
    deciding = {row.submission_id for row in entries_of(board, among=rivals).deciding()}
    if submission_id in deciding:
        _add(None, board, [(team.pk, submission_id, entries[0].reviewer_id)])
        board.review_entries.filter(submission__in=rivals - deciding).update(outcome=Outcome.VOID)
        update_outcomes(board, team.pk)
        note_change([board], team.pk)
