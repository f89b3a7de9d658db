"""Changes that members make to their team. Whoever moves takes the quota already spent with them."""

import unicodedata

from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.hosting.models import Board, Challenge
from datajoust_challenges.mail.sending import addresses_of, write_to
from datajoust_challenges.rules import NotAccepted, locked
from datajoust_challenges.submissions.quotas import charged, counted_against
from datajoust_challenges.teams.admission import require_no_obstacle
from datajoust_challenges.teams.models import Invitation, Membership, Team
from datajoust_challenges.teams.services import ensure_team, free_name, is_name_taken, team_of
from datajoust_challenges.web import Person


def _changeable_team(person: Person, challenge: Challenge) -> Team:
    require_no_obstacle(person, challenge)
    if challenge.teams_are_locked:
        raise NotAccepted("Teams are locked, and can no longer change.")
    return ensure_team(person, challenge)


def rename(person: Person, challenge: Challenge, name: str) -> None:
    name = " ".join(unicodedata.normalize("NFKC", name).split())
    with locked(challenge):
        team = _changeable_team(person, challenge)
        if not name or not name.isprintable() or len(name) > 60:
            raise NotAccepted("A team's name is 1 to 60 visible characters.")
        if is_name_taken(challenge, name, by_other_than=team):
            raise NotAccepted("Another team has that name.")
        Team.objects.filter(pk=team.pk).update(name=name)
        record(person, challenge, Action.TEAM_RENAMED, team=team)


def invite(person: Person, challenge: Challenge, invitee: Person) -> None:
    with locked(challenge):
        team = _changeable_team(person, challenge)
        if team_of(invitee, challenge) == team or team.invitations.filter(user=invitee.pk).exists():
            raise NotAccepted(f"{invitee} is already in your team, or invited to it.")
        if team.memberships.count() + team.invitations.count() >= challenge.team_size:
            raise NotAccepted(f"A team has at most {challenge.team_size} members, counting open invitations.")
        Invitation.objects.create(team=team, user_id=invitee.pk)
        subject, addresses = f"{person} invites you to their team", addresses_of([invitee.pk])
        # Inviting and withdrawing by turns must not fill someone's inbox.
        if not challenge.letters.filter(address__in=addresses, subject__endswith=subject).exists():
            write_to(addresses, challenge, subject, "Accept or decline here:", reverse("team", args=[challenge.name]))


def drop_invitation(person: Person, challenge: Challenge, invitation_id: int) -> None:
    """Decline one's own, or withdraw one's team's."""
    theirs = Q(user=person.pk) | Q(team=team_of(person, challenge))
    Invitation.objects.filter(theirs, pk=invitation_id, team__challenge=challenge).delete()


def accept(person: Person, challenge: Challenge, invitation_id: int) -> None:
    """A team's last member brings along its submissions to rounds that have not closed."""
    with locked(challenge):
        require_no_obstacle(person, challenge)
        invitation = Invitation.objects.filter(pk=invitation_id, user=person.pk, team__challenge=challenge).first()
        if invitation is None or invitation.team.ban_reason:
            raise NotAccepted("That invitation is no longer open.")
        old, new = _changeable_team(person, challenge), invitation.team
        if new.memberships.count() >= challenge.team_size:
            raise NotAccepted(f"That team already has {challenge.team_size} members.")
        new.inherited.add(*counted_against(old).values_list("pk", flat=True))
        _require_within_round_quotas(old, new)
        Membership.objects.filter(team=old, user=person.pk).update(team=new, joined_at=timezone.now())
        invitation.delete()
        if not old.memberships.exists():
            _merge(old, new)
        record(person, challenge, Action.TEAM_JOINED, team=new)


def _require_within_round_quotas(old: Team, new: Team) -> None:
    """Otherwise several accounts could each spend a quota, and then pool what they learned."""
    for board in Board.objects.filter(round__challenge=new.challenge_id, round__per_round__isnull=False):
        used = charged(new, board).filter(uses_grant=False).count()
        if board.round.is_open and used > (board.round.per_round or 0) and charged(old, board).exists():
            limit = f"more than the {board.round.per_round} that {board.round} allows a team"
            raise NotAccepted(f"Together you have made {used} submissions to {board.track}, {limit}.")


def _merge(old: Team, new: Team) -> None:
    unclosed = Q(board__round__closes_at=None) | Q(board__round__closes_at__gte=timezone.now())
    old.submissions.filter(unclosed).update(team=new, is_pick=False)
    old.grants.filter(unclosed).update(team=new)
    old.invitations.all().delete()
    Team.objects.filter(pk=old.pk).update(merged_into=new)


def leave(person: Person, challenge: Challenge) -> None:
    """They go on as a team of one. Submissions stay with the team."""
    with locked(challenge):
        old = _changeable_team(person, challenge)
        if old.memberships.count() == 1:
            raise NotAccepted("You are the only member of your team.")
        old.memberships.filter(user=person.pk).delete()
        ensure_team(person, challenge).inherited.add(*counted_against(old).values_list("pk", flat=True))
        record(person, challenge, Action.TEAM_LEFT, team=old)


def forget(person: Person) -> None:
    """For a deleted account. Rows stay on the boards, without the person's name or words."""
    involved = Q(memberships__user=person.pk) | Q(founder=person.pk)
    for team in Team.objects.filter(involved).distinct().order_by("challenge"):
        with locked(team.challenge):
            team.memberships.filter(user=person.pk).delete()
            if is_empty := not team.memberships.exists():
                team.invitations.all().delete()
            if is_empty or person.get_username().casefold() in team.name.casefold():
                Team.objects.filter(pk=team.pk).update(name=free_name(team.challenge, f"Anonymous {team.pk}"))
