"""Giving one team more time in a round, and taking it back."""

from datetime import datetime

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from datajoust.core.errors import listed
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.consequences import in_words
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Round
from datajoust_challenges.hosting.reveals import guarding_reveals
from datajoust_challenges.hosting.rounds import ClosesTooEarly, is_about_to_be_revealed
from datajoust_challenges.hosting.signals import note_change, round_saved
from datajoust_challenges.mail.notices import leave_notice
from datajoust_challenges.mail.services import addresses_of, write_to
from datajoust_challenges.teams.deadlines import deadline_of
from datajoust_challenges.teams.models import Departure, Extension, Team

_REOPENS = "{round} has closed. The team {team} may have seen what the close showed, such as other teams' code links."
_SHARES = "These came to {team} from other teams after its deadline, and its result becomes their grade: {names}."


def extend(by: Person, team: Team, round_: Round, until: datetime, reason: str = "", confirmed: str = "") -> None:
    """It takes the place of any extension that the team has in that round."""
    with organizing(by, challenge := team.challenge), guarding_reveals(by, challenge, confirmed) as warnings:
        round_ = challenge.rounds.get(pk=round_.pk)
        if round_.extensions.filter(team=team, until=until).exists():
            return
        _require_unrevealed(round_)
        if is_about_to_be_revealed(round_):
            raise NotAccepted(f"The private scores of {round_} are about to be shown, so its deadlines cannot change.")
        if Team.objects.filter(pk=team.pk, merged_into__isnull=False).exists():
            raise NotAccepted(f"{team} has merged into another team. Give the extension to that one.")
        if round_.closes_at is None:
            raise NotAccepted(f"{round_} has no deadline to extend.")
        if until <= timezone.now():
            raise NotAccepted("An extension's end must be in the future.")
        if until <= round_.closes_at:
            raise NotAccepted(f"An extension must end after the deadline, {in_words(round_.closes_at, round_.zone)}.")
        for running in round_.extensions.filter(team=team, until__gte=timezone.now()):
            warnings.append(f"This replaces the extension of {team}, until {in_words(running.until, round_.zone)}.")
        if round_.has_closed:
            warnings.append(_REOPENS.format(round=round_, team=team))
        if names := _came_late(team, round_):
            warnings.append(_SHARES.format(team=team, names=listed(names)))
        Extension.objects.update_or_create(round=round_, team=team, defaults={"until": until})
        _follow(round_)
        end = in_words(until, round_.zone)
        record(by, challenge, Action.EXTENDED, f"{round_} until {end}", team=team, reason=reason)
        _tell(team, round_, "Your team has an extension", f"For your team, {round_} closes on {end}.")


def take_back(by: Person, team: Team, round_: Round, confirmed: str = "") -> None:
    """One that the team has already used ends now, and what it let in stays."""
    with organizing(by, challenge := team.challenge), guarding_reveals(by, challenge, confirmed):
        round_ = challenge.rounds.get(pk=round_.pk)
        if (extension := round_.extensions.filter(team=team).first()) is None:
            return
        _require_unrevealed(round_)
        try:
            with transaction.atomic():
                round_.extensions.filter(team=team).delete()
                _follow(round_)
            record(by, challenge, Action.EXTENSION_TAKEN_BACK, round_, team=team)
        except ClosesTooEarly:
            if extension.until < timezone.now():
                advice = "Disqualify its late submissions if they should not count."
                raise NotAccepted(f"The extension has ended, and {team} has used it. {advice}") from None
            round_.extensions.filter(team=team).update(until=timezone.now())
            _follow(round_)
            record(by, challenge, Action.EXTENSION_ENDED, round_, team=team)
        _tell(team, round_, "Your team's extension is withdrawn", f"Your team no longer has extra time in {round_}.")


def end_with_merger(team: Team) -> None:
    """A team that has merged needs no more time, and must not hold up the reveal."""
    for extension in team.extensions.filter(until__gte=timezone.now()).select_related("round"):
        extension.delete()
        _follow(extension.round)
        record(None, team.challenge, Action.EXTENSION_TAKEN_BACK, extension.round, team=team, reason="It has merged.")


def _came_late(team: Team, round_: Round) -> list[str]:
    """The usernames of members who were in another team at this one's deadline."""
    deadline = deadline_of(team, round_).at
    moved = Departure.objects.filter(team__challenge=team.challenge_id, joined_at__lte=deadline, left_at__gt=deadline)
    members = team.memberships.filter(user__in=moved.exclude(team=team).values("user"))
    return list(members.values_list("user__username", flat=True))


def _require_unrevealed(round_: Round) -> None:
    if round_.is_revealed:
        raise NotAccepted(f"{round_} has been revealed, so its deadlines cannot change.")


def _follow(round_: Round) -> None:
    """The apps that keep entries may refuse, as they may when the round's own deadline changes."""
    ends = list(round_.extensions.values_list("until", flat=True))
    if round_.is_past_deadline and round_.extended_to:  # The reveal must not move back into time that has passed.
        ends.append(min(round_.extended_to, timezone.now()))
    round_.extended_to = max(ends, default=None)
    round_.save(update_fields=["extended_to"])
    round_saved.send(Round, round_=round_, changed={"closes"}, has_reopened=False)
    note_change(round_.boards.all())
    round_.challenge.carry_again()


def _tell(team: Team, round_: Round, subject: str, body: str) -> None:
    path = f"{reverse('submit', args=[team.challenge.name])}?round={round_.name}"
    members = list(team.memberships.values_list("user", flat=True))
    write_to(addresses_of(members), team.challenge, subject, body, path)
    leave_notice(members, team.challenge, body)
