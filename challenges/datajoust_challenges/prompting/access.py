"""Who may see which output. Every page, route and export of this app asks here."""

import re

from django.db.models import Q, QuerySet
from django.http import Http404

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting.models import Board
from datajoust_challenges.prompting.models import Attempt, Output, Pair, spec_of, takes_prompts
from datajoust_challenges.teams.viewer import Viewer


class NeedsConsent(NotAccepted):
    code = "needs-consent"


def require_prompting(board: Board) -> Board:
    if not takes_prompts(board.version):
        raise Http404(f"Track {board.track.name} is not a prompting track.")
    return board


def has_consented(viewer: Viewer, board: Board) -> bool:
    warning = spec_of(board.version).content_warning
    return viewer.challenge.consents.filter(user=viewer.person.pk, warning=warning).exists()


def require_consent(viewer: Viewer, board: Board) -> None:
    if not has_consented(viewer, board):
        raise NeedsConsent(f"Accept this warning first: {spec_of(board.version).content_warning}")


def consent(viewer: Viewer, board: Board, shown: str) -> None:
    """To the warning that they were shown."""
    if shown.split() != (warning := spec_of(board.version).content_warning).split():
        raise NeedsConsent(f"The warning now reads: {warning}")
    if not has_consented(viewer, board):
        viewer.challenge.consents.create(user_id=viewer.person.pk, warning=warning)


def is_rater(viewer: Viewer) -> bool:
    return "rater" in viewer.roles


def ranked_pairs(board: Board) -> QuerySet[Pair]:
    team = "output__attempt__team"
    return Pair.objects.filter(output__attempt__board=board, **{f"{team}__is_trial": False, f"{team}__ban_reason": ""})


def pairs_open_to_rater(viewer: Viewer, board: Board) -> QuerySet[Pair]:
    pairs = ranked_pairs(board).filter(output__state=Output.State.SHOWN) if is_rater(viewer) else Pair.objects.none()
    person = viewer.person.pk
    theirs = viewer.challenge.teams.filter(Q(memberships__user=person) | Q(departures__user=person))
    # Heirs follow a pair that has moved on with the last member of a team that the rater left.
    known = Attempt.objects.filter(Q(team__in=theirs) | Q(heirs__in=theirs) | Q(sent_by=person))
    return pairs.exclude(output__attempt__in=known)


def is_own(viewer: Viewer, output: Output) -> bool:
    return output.attempt.team in viewer.teams


def find_output(viewer: Viewer, key: str) -> Output:
    """One that they may know of. Whether they may see its content is for `may_see`."""
    outputs = Output.objects.select_related("attempt__team", "attempt__board__version", "attempt__board__round")
    output = outputs.filter(key=key, attempt__board__round__challenge=viewer.challenge).first()
    if output is None or not (
        viewer.is_organizer
        or is_own(viewer, output)
        or pairs_open_to_rater(viewer, output.attempt.board).filter(output=output).exists()
    ):
        raise Http404("There is no such output that is open to you.")
    return output


def may_see(viewer: Viewer, output: Output) -> bool:
    return output.state == Output.State.SHOWN or (viewer.is_organizer and output.state == Output.State.QUARANTINED)


def find_attempt(viewer: Viewer, number: int | str) -> Attempt:
    """One of their team's."""
    own = Attempt.objects.filter(team__in=viewer.teams).prefetch_related("outputs__pair")
    if not re.fullmatch(r"[0-9]{1,18}", str(number)) or (attempt := own.filter(pk=number).first()) is None:
        raise Http404("Your team has no such attempt.")
    return attempt
