"""What a finished challenge shows to strangers: its results, its authors, and the entries that teams release."""

from collections.abc import Sequence

from datajoust.core.errors import counted, listed
from datajoust_challenges.archives.models import Release
from datajoust_challenges.archives.reporting.boards import awaited_on, final_boards, unfinished_rounds
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import locked, organizing
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.leaderboards.services import row_of
from datajoust_challenges.submissions.models import Submission
from datajoust_challenges.teams.viewer import Viewer

_WHAT_IS_SHOWN = (
    "Anyone will see the title, the summary, the citation's authors, the entries that teams release, and the final "
    "leaderboards with their pictures and each team's name, scores, method's name and code link. A team of one may go "
    "by its member's username."
)


def require_finished(challenge: Challenge) -> None:
    if rounds := unfinished_rounds(challenge):
        raise NotAccepted(f"The challenge is not finished. Still to be closed and revealed: {listed(rounds)}.")


def publish_results(by: Person, challenge: Challenge, confirmed: str = "") -> bool:
    with organizing(by, challenge, even_archived=True):
        require_finished(challenge)
        if challenge.state == Challenge.State.DRAFT:
            raise NotAccepted("A draft is for its organizers alone. Open it first, if only by invitation.")
        if challenge.has_public_results:
            return False
        for board in final_boards(challenge):
            if awaited := awaited_on(board):
                raise NotAccepted(f"{board} can still change: {awaited}. Publish the results once that is done.")
        if (asked := NeedsConfirmation([_WHAT_IS_SHOWN])).token != confirmed:
            raise asked
        return _set_public(by, challenge, is_public=True)


def withdraw_results(by: Person | None, challenge: Challenge) -> bool:
    with organizing(by, challenge, even_archived=True):
        return _set_public(by, challenge, is_public=False)


def _set_public(by: Person | None, challenge: Challenge, *, is_public: bool) -> bool:
    if challenge.has_public_results == is_public:
        return False
    challenge.has_public_results = is_public
    challenge.save(update_fields=["has_public_results"])
    record(by, challenge, Action.RESULTS_PUBLISHED if is_public else Action.RESULTS_WITHDRAWN)
    return True


def set_authors(by: Person, challenge: Challenge, names: Sequence[str]) -> bool:
    """Without any, the citation names the organizers."""
    with organizing(by, challenge, even_archived=True):
        if (names := list(names)) == challenge.authors:
            return False
        challenge.authors = names
        challenge.save(update_fields=["authors"])
        record(by, challenge, Action.AUTHORS_CHANGED, "; ".join(names) or "the organizers")
        return True


def final_entries(viewer: Viewer) -> list[Submission]:
    """Those that stand for their team on the final rankings."""
    boards, teams = final_boards(viewer.challenge), viewer.teams
    rows = (row_of(board, team.pk, board.version.ranked_splits[-1]) for board in boards for team in teams)
    return list(Submission.objects.filter(pk__in=[row.submission_id for row in rows if row]).order_by("pk"))


def release_entries(viewer: Viewer, licence: str = "") -> bool:
    """Only those that are final now: what a team sends to a later round needs its word again."""
    with locked(challenge := viewer.challenge):
        require_finished(challenge)
        if not (entries := final_entries(viewer)):
            raise NotAccepted("You have no file on a final leaderboard, so there is nothing to release.")
        if Release.objects.filter(submission__in=entries, licence=licence).count() == len(entries):
            return False
        for entry in entries:
            Release.objects.update_or_create(submission=entry, defaults={"by_id": viewer.person.pk, "licence": licence})
        subject = counted(len(entries), "submission") + (f", under {licence}" if licence else "")
        record(viewer.person, challenge, Action.ENTRIES_RELEASED, subject, team=viewer.team)
        return True


def withdraw_entries(viewer: Viewer) -> bool:
    with locked(viewer.challenge):
        if count := Release.objects.filter(submission__team__in=viewer.teams).delete()[0]:
            record(viewer.person, viewer.challenge, Action.ENTRIES_WITHDRAWN, team=viewer.team)
        return bool(count)
