"""Each entry's outcome, derived from its objections and fixes, and what that means for a board once it is revealed."""

from collections.abc import Iterable, Iterator

from django.db.models import OuterRef, QuerySet, Subquery
from django.utils.functional import cached_property

from datajoust.results import Split
from datajoust_challenges.hosting.models import Board, Round
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.jobs.models import UNFINISHED, State
from datajoust_challenges.review.models import Entry, Outcome
from datajoust_challenges.submissions.models import Evaluation, Submission
from datajoust_challenges.submissions.ranking import reviews

_GRAVEST_FIRST = (Outcome.WITHDRAWN, Outcome.MOVED, Outcome.TO_FIX)


def update_outcomes(board: Board, team_id: int) -> list[list[str]]:
    """The caller holds the challenge's lock. Returns what changed, for the audit log."""
    changes = []
    for original in board.review_entries.filter(team=team_id, fixes=None):
        for entry, outcome in list(_outcomes(original, counts=original.outcome != Outcome.VOID)):
            if entry.outcome != outcome:
                changes.append([str(entry), entry.outcome, outcome.value])
                Entry.objects.filter(pk=entry.pk).update(outcome=outcome)
    if changes:
        note_change([board], team_id)
    return changes


def _outcomes(entry: Entry, *, counts: bool) -> Iterator[tuple[Entry, Outcome]]:
    """A fix counts only while a fix is what the entry needs. One that ends without a score has fixed nothing."""
    remedies = set(entry.objections.values_list("remedy", flat=True))
    outcome = next((one for one in _GRAVEST_FIRST if one in remedies), Outcome.STANDING) if counts else Outcome.VOID
    usable = entry.fixed_by.filter(
        submission__evaluations__is_current=True, submission__evaluations__state__in=[*UNFINISHED, State.SCORED]
    )
    fix = usable.last() if outcome == Outcome.TO_FIX else None
    yield entry, Outcome.FIXED if fix else outcome
    for one in entry.fixed_by.all():
        yield from _outcomes(one, counts=one == fix)


class Outcomes(reviews.Outcomes):
    @cached_property
    def _entries(self) -> dict[tuple[int, int], Entry]:
        """By team and submission."""
        if not self.board.round.finalists:
            return {}
        entries = self.board.review_entries.prefetch_related("objections", "audits")
        return {(entry.team_id, entry.submission_id or 0): entry for entry in entries}

    @cached_property
    def finalists(self) -> set[int]:
        return {team for team, _ in self._entries}

    @cached_property
    def standing(self) -> set[int]:
        """The submissions that count for finalists. No other takes the place of one that falls, unreviewed."""
        return {submission for (_, submission), entry in self._entries.items() if entry.outcome == Outcome.STANDING}

    def is_on_public_board(self, team_id: int, submission_id: int = 0) -> bool:
        if team_id not in self.finalists:
            return True
        entry = self._entries.get((team_id, submission_id))
        if not self.board.round.is_revealed:
            return entry is None or entry.fixes_id is None
        if entry and (entry.fixes_id or entry.outcome != Outcome.VOID):
            return entry.outcome == Outcome.STANDING
        return "private" in self.board.version.ranked_splits and team_id not in self._fallen

    @cached_property
    def _fallen(self) -> set[int]:
        return {one.team_id for one in self._entries.values() if one.outcome in (Outcome.MOVED, Outcome.WITHDRAWN)}

    def marks(self, team_id: int, submission_id: int) -> list[str]:
        return entry.marks if (entry := self._entries.get((team_id, submission_id))) else []

    def disclosure(self, team_id: int, submission_id: int) -> str:
        entry = self._entries.get((team_id, submission_id))
        return "\n\n".join(filter(None, [entry.description, entry.system, entry.code_url])) if entry else ""

    def original(self, team_id: int, submission_id: int) -> Submission | None:
        entry, replaced = self._entries.get((team_id, submission_id)), None
        while entry := entry and entry.fixes:
            replaced = entry.submission
        return replaced

    def moved(self, split: Split) -> Iterable[Entry]:
        """Each with its `score`, best first. Only for a round that has been revealed."""
        if not (moved := [entry.pk for entry in self._entries.values() if entry.outcome == Outcome.MOVED]):
            return []
        current = Evaluation.objects.filter(submission=OuterRef("submission"), is_current=True)
        shown = current.filter(scores__split=split, scores__is_withheld=False).values("scores__value")
        found = Entry.objects.filter(pk__in=moved, submission__disqualification="", team__ban_reason="")
        order = "-score" if self.board.version.measure.higher_is_better else "score"
        return found.select_related("team").annotate(score=Subquery(shown)).filter(score__isnull=False).order_by(order)

    @staticmethod
    def has_begun(round_: Round) -> bool:
        return bool(round_.finalists) and hasattr(round_, "review")

    @staticmethod
    def entered() -> QuerySet[Submission]:
        return Submission.objects.filter(review_entry__isnull=False)

    @staticmethod
    def fixes(of: Submission | None = None) -> QuerySet[Submission]:
        fixes = Submission.objects.filter(review_entry__fixes__isnull=False)
        return fixes.filter(review_entry__fixes__submission=of) if of else fixes
