"""Who may see a review and act in it, and telling those concerned."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import Http404

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import locked
from datajoust_challenges.hosting.models import Round
from datajoust_challenges.leaderboards.models import Placing
from datajoust_challenges.mail.services import addresses_of, write_to
from datajoust_challenges.review.models import Entry
from datajoust_challenges.submissions import visibility
from datajoust_challenges.submissions.models import Evaluation
from datajoust_challenges.teams.models import Membership, Team
from datajoust_challenges.teams.services import mergers
from datajoust_challenges.teams.viewer import Viewer


@contextmanager
def reviewing(round_: Round) -> Iterator[None]:
    """`locked`, while the round's review is under way."""
    with locked(round_.challenge):
        round_.challenge.require_unarchived()
        round_.refresh_from_db()
        if not round_.is_under_review or not hasattr(round_, "review"):
            raise NotAccepted(f"{round_} is not under review.")
        yield


def finalist_team(person: Person, round_: Round) -> Team | None:
    """The team for which they speak. None for an organizer; anyone else is refused."""
    viewer = Viewer(person, round_.challenge)
    if viewer.organizes:
        return None
    finalists = Entry.objects.filter(board__round=round_).values("team")
    theirs = Team.objects.filter(pk__in=finalists, ban_reason="").filter(pk__in=[team.pk for team in viewer.teams])
    if (team := theirs.order_by("pk").first()) is None:
        raise PermissionDenied("Only finalists and organizers take part in a review.")
    return team


def speaks_for(person: Person, team: Team | None) -> bool:
    return team is not None and not team.ban_reason and team in Viewer(person, team.challenge).teams


def require_owner(person: Person, entry: Entry) -> None:
    entry.refresh_from_db()
    if not speaks_for(person, entry.team):
        raise PermissionDenied("Only the entry's own team may do this.")


def tell(
    round_: Round, teams: Collection[int | None], subject: str, text: str, path: str, but: Person | None = None
) -> None:
    """None among the teams stands for the organizers."""
    named = [team for team in teams if team]
    people = set(Membership.objects.filter(team__in=named).values_list("user", flat=True))
    people |= set(mergers().filter(team__in=named).values_list("user", flat=True))
    people |= set(round_.challenge.organizers.values_list("pk", flat=True)) if None in teams else set()
    write_to(addresses_of(people - {but.pk if but else 0}), round_.challenge, subject, text, path)


def may_see_review(viewer: Viewer, round_: Round) -> bool:
    """It stays among finalists until the reveal."""
    if not round_.finalists or not viewer.may_see_round(round_):
        return False
    if viewer.is_organizer or round_.is_revealed:
        return True
    return round_.boards.filter(review_entries__team__in=[one for one in viewer.teams if not one.ban_reason]).exists()


def visible_entries(viewer: Viewer, round_: Round) -> QuerySet[Any]:
    """Each with its public `score`. A review never shows a private one."""
    if not may_see_review(viewer, round_):
        return Entry.objects.none()
    current = Evaluation.objects.filter(submission=OuterRef("submission"), is_current=True)
    rated = Placing.objects.filter(board=OuterRef("board"), team=OuterRef("team"), by="", until=None, submission=None)
    score = Coalesce(
        Subquery(visibility.with_public_scores(viewer, current).values("score")), Subquery(rated.values("value"))
    )
    entries = Entry.objects.filter(board__round=round_).select_related("team", "reviewer", "submission")
    entries = entries.prefetch_related(
        "board__track", "board__version", "board__round__challenge", "objections", "audits"
    )
    return entries.annotate(score=score).order_by("board__track__position", "team__name", "pk")


def find_entry(viewer: Viewer, entry_id: int) -> Any:
    round_ = viewer.challenge.rounds.filter(boards__review_entries__in=Entry.objects.filter(pk=entry_id)).first()
    if (entry := round_ and visible_entries(viewer, round_).filter(pk=entry_id).first()) is None:
        raise Http404("There is no such entry that is open to you.")
    return entry
