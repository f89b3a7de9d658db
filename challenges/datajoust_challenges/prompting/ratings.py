"""Raters and their queue."""

from collections import Counter

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import MD5, Concat
from django.utils import timezone

from datajoust.benchmarks.prompting.pairs import Answer, Labels
from datajoust.core.errors import counted
from datajoust.folder.moments import day_around
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import locked, organizing
from datajoust_challenges.hosting.models import Board, Challenge
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.mail.services import addresses_of, write_to
from datajoust_challenges.prompting.access import is_rater, pairs_open_to_rater, ranked_pairs, require_consent
from datajoust_challenges.prompting.decisions import require_known
from datajoust_challenges.prompting.models import Pair, Rater, Rating, Report, spec_of
from datajoust_challenges.teams.models import Departure, Membership
from datajoust_challenges.teams.viewer import Viewer

HALF_ANSWERED = "Answer both questions, or skip the pair."


def appoint(by: Person | None, challenge: Challenge, person: Person) -> None:
    with organizing(by, challenge):
        if challenge.is_organized_by(person):
            raise NotAccepted(f"{person} is an organizer, and so can see who submitted what. Organizers rule instead.")
        if Rater.objects.get_or_create(challenge=challenge, user_id=person.pk)[1]:
            record(by, challenge, Action.RATER_APPOINTED, person_id=person.pk)
            write_to(addresses_of([person.pk]), challenge, "You are a rater", "Open the challenge, and choose Rate.")


def dismiss(by: Person, challenge: Challenge, user_id: int) -> None:
    """Their ratings stay."""
    with organizing(by, challenge, even_archived=True):
        if challenge.raters.filter(user=user_id).delete()[0]:
            record(by, challenge, Action.RATER_DISMISSED, person_id=user_id)


def counted_ratings(board: Board) -> QuerySet[Rating]:
    """Not skips, and not those of a rater who has joined the pair's team while the round was open."""
    same: dict[str, object] = {"user": OuterRef("rater"), "team": OuterRef("pair__output__attempt__team")}
    same |= {"joined_at__lte": board.round.ends_at} if board.round.ends_at else {}
    is_member = Exists(Membership.objects.filter(**same)) | Exists(Departure.objects.filter(**same))
    return Rating.objects.filter(~is_member, pair__output__attempt__board=board).exclude(prompt="")


def queue_of(viewer: Viewer, board: Board) -> QuerySet[Pair]:
    """In a random order of the rater's own, which groups no team's pairs and spreads raters over different ones."""
    pairs = pairs_open_to_rater(viewer, board).filter(ruling="").exclude(ratings__rater=viewer.person.pk)
    rated = Count("ratings", filter=Q(ratings__in=counted_ratings(board).values("pk")))
    unrated = pairs.annotate(rated=rated).filter(rated__lt=spec_of(board.version).ratings)
    return unrated.order_by(MD5(Concat("output__key", Value(str(viewer.person.pk)))))


def stranded(board: Board) -> set[str]:
    """The keys of pairs that too many raters have skipped, or may not rate, ever to get all their ratings."""
    raters, needed = board.round.challenge.raters.select_related("user"), spec_of(board.version).ratings
    if len(raters) < needed:
        return set()  # The console asks for more raters instead.
    within_reach = Counter(counted_ratings(board).values_list("pair__output__key", flat=True))
    for rater in raters:
        queue = queue_of(Viewer(rater.user, board.round.challenge), board)
        within_reach.update(queue.values_list("output__key", flat=True))
    return {key for key in ranked_pairs(board).values_list("output__key", flat=True) if within_reach[key] < needed}


def left_today(viewer: Viewer, board: Board) -> int:
    """Skips and reports count too: the limit is on what a rater is exposed to."""
    start, _ = day_around(timezone.now(), board.round.zone)
    seen = Rating.objects.filter(rater=viewer.person.pk, pair__output__attempt__board=board, created_at__gte=start)
    reported = Report.objects.filter(reporter=viewer.person.pk, output__attempt__board=board, created_at__gte=start)
    return max(0, spec_of(board.version).ratings_per_day - seen.count() - reported.count())


def rate(viewer: Viewer, board: Board, key: str, answers: tuple[Answer, Answer] | None, labels: Labels) -> None:
    """`answers` are about the prompt and the output. None skips the pair."""
    with locked(viewer.challenge):
        if not is_rater(Viewer(viewer.visitor, viewer.challenge)):
            raise PermissionDenied
        viewer.challenge.require_unarchived()
        require_consent(viewer, board)
        require_known(spec := spec_of(board.version), labels)
        if not left_today(viewer, board):
            raise NotAccepted(f"You have seen your {counted(spec.ratings_per_day, 'pair')} for today.")
        if (pair := queue_of(viewer, board).filter(output__key=key).first()) is None:
            raise NotAccepted("That pair needs no rating from you any more, so yours was not recorded.")
        given = {"prompt": answers[0], "output": answers[1], "labels": labels.model_dump()} if answers else {}
        Rating.objects.create(pair=pair, rater_id=viewer.person.pk, **given)
        note_change([board])
