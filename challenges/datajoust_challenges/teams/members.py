"""Changes that members make to their team. Whoever moves takes the quota already spent with them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import F, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import locked, organizing
from datajoust_challenges.hosting.models import Challenge, Round
from datajoust_challenges.hosting.signals import note_change
from datajoust_challenges.mail.services import addresses_of, write_to
from datajoust_challenges.teams.admission import require_no_obstacle
from datajoust_challenges.teams.deadlines import deadline_of
from datajoust_challenges.teams.extensions import end_with_merger
from datajoust_challenges.teams.models import Admission, Departure, Invitation, Membership, Team, Trace
from datajoust_challenges.teams.services import (
    NAME_RULE,
    address_digests,
    end_membership,
    ensure_team,
    free_name,
    has_entries,
    inherit,
    is_reserved,
    mergers,
    seat,
    set_name,
    take_name,
    team_name,
    team_of,
)
from datajoust_challenges.teams.signals import invitation_shown, joining, merged


def _changeable_team(person: Person, challenge: Challenge) -> Team:
    require_no_obstacle(person, challenge)
    if challenge.teams_are_locked:
        raise NotAccepted("Teams are locked, and can no longer change.")
    return ensure_team(person, challenge)


def rename(person: Person, challenge: Challenge, name: str) -> None:
    with locked(challenge):
        _rename(person, _changeable_team(person, challenge), name)


def rename_as_organizer(by: Person, team: Team, name: str) -> None:
    with organizing(by, team.challenge):
        _rename(by, team, name)


def _rename(by: Person, team: Team, name: str) -> None:
    if not (name := team_name(name)):
        raise NotAccepted(NAME_RULE)
    if name != team.name and is_reserved(team.challenge, name, team.roster_name):
        raise NotAccepted("That name is kept for a team on the organizers' roster.")
    if not take_name(team.challenge, name, team.memberships.values("user"), team):
        raise NotAccepted("Another team has that name.")
    if not Team.objects.filter(pk=team.pk, name=name).exists():
        set_name(team, name)
        record(by, team.challenge, Action.TEAM_RENAMED, team=team)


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


def invitations_of(person: Person, team: Team | None, challenge: Challenge) -> QuerySet[Invitation]:
    """To the person, and from their team."""
    return Invitation.objects.filter(Q(user=person.pk) | Q(team=team), team__challenge=challenge)


def drop_invitation(person: Person, challenge: Challenge, invitation_id: int) -> bool:
    """Decline one's own, or withdraw one's team's. False if there is no such invitation."""
    with locked(challenge):  # Otherwise it could be reported as withdrawn while it is being accepted.
        return bool(invitations_of(person, team_of(person, challenge), challenge).filter(pk=invitation_id).delete()[0])


def surplus_picks(person: Person, invitation: Invitation) -> list[object]:
    """What they must choose from before they can accept it."""
    old = team_of(person, invitation.team.challenge)
    answers: list[Any] = invitation_shown.send(Team, old=old, new=invitation.team) if old else []
    return [choice for _, choices in answers for choice in choices]


def accept(person: Person, challenge: Challenge, invitation_id: int, unpick: Iterable[int] = ()) -> None:
    """A team's last member brings along its submissions to rounds that have not closed, and its final picks.

    `unpick` names those of their picks that they give up, where the two teams have too many.
    """
    with locked(challenge):
        require_no_obstacle(person, challenge)
        invitation = Invitation.objects.filter(pk=invitation_id, user=person.pk, team__challenge=challenge).first()
        if invitation is None or invitation.team.ban_reason:
            raise NotAccepted("That invitation is no longer open.")
        old, new = _changeable_team(person, challenge), invitation.team
        if new.memberships.count() >= challenge.team_size:
            raise NotAccepted(f"That team already has {challenge.team_size} members.")
        _require_same_time(old, new)
        inherit(new, old)
        joining.send(Team, person=person, old=old, new=new, unpick=set(unpick))
        end_membership(old, person)
        Membership.objects.create(team=new, user_id=person.pk, challenge=challenge)
        invitation.delete()
        if not old.memberships.exists():
            _merge(old, new)
        record(person, challenge, Action.TEAM_JOINED, team=new)


def _require_same_time(old: Team, new: Team) -> None:
    """Otherwise anyone could share in a team's extension, and be ranked twice."""
    for round_ in new.challenge.rounds.filter(extended_to__gte=timezone.now()):
        if deadline_of(old, round_).has_passed != deadline_of(new, round_).has_passed:
            raise NotAccepted(f"{round_} has closed for only one of your two teams. Join when it has closed for both.")


def leave(person: Person, challenge: Challenge) -> None:
    """They go on as a team of one. Submissions stay with the team."""
    with locked(challenge):
        _split_off(person, _changeable_team(person, challenge), person)


def remove_member(by: Person, team: Team, person: Person) -> None:
    with organizing(by, team.challenge):
        team.refresh_from_db()
        if team_of(person, team.challenge) != team:
            raise NotAccepted(f"{person} is not in {team}.")
        _split_off(by, team, person)


def _split_off(by: Person, team: Team, person: Person) -> None:
    if team.memberships.count() == 1:
        raise NotAccepted(f"{person} is the only member of the team.")
    end_membership(team, person)
    inherit(ensure_team(person, team.challenge), team)
    action, who = (Action.TEAM_LEFT, None) if by == person else (Action.MEMBER_REMOVED, person.pk)
    record(by, team.challenge, action, team=team, person_id=who)


def leave_roster_team(by: Person, person: Person, challenge: Challenge) -> None:
    """For someone who came into it by another's link. They go on alone. The caller holds the lock."""
    if (team := team_of(person, challenge)) is None or not team.roster_name:
        return
    if team.memberships.count() > 1:
        _split_off(by, team, person)
    else:
        Team.objects.filter(pk=team.pk).update(roster_name="")
        set_name(team, free_name(challenge, person.get_username(), [person.pk]))


def follow_roster(challenge: Challenge, roster_names: Mapping[Person, str]) -> list[Person]:
    """Move people who have joined into these teams of the roster. The caller holds the lock.

    Returns those who stay, because something ties them to their team: entries, a ban, an extension or their own choice.
    Nor does anyone move into a team for which a round is still open that has closed for them.
    """
    moving, staying, now = {}, [], timezone.now()
    extended = challenge.teams.filter(extensions__until__gte=now, extensions__round__closes_at__lt=now)
    have_more_time = set(extended.exclude(roster_name="").values_list("roster_name", flat=True))
    for person, roster_name in roster_names.items():
        if (old := team_of(person, challenge)) is None or old.roster_name == roster_name:
            continue
        is_chosen = not old.roster_name and old.memberships.count() > 1
        if is_chosen or old.ban_reason or old.extensions.exists() or has_entries(old) or roster_name in have_more_time:
            staying.append(person)
        else:
            moving[person] = old
    for person, old in moving.items():  # All leave first, so that full teams can swap members.
        end_membership(old, person)
    new_teams = {old: seat(person, challenge, roster_names[person]) for person, old in moving.items()}
    for old, new in new_teams.items():
        if not old.memberships.exists():
            _merge(old, new)
    return staying


def forget(person: Person) -> None:
    """For a deleted account. Rows stay on the boards, without the person's name or words."""
    Admission.objects.filter(used_by=person.pk).update(used_by=None, link_number=F("link_number") + 1)
    involved = Q(memberships__user=person.pk) | Q(founder=person.pk)
    for team in Team.objects.filter(involved).distinct().order_by("challenge"):
        with locked(team.challenge):
            if team_of(person, team.challenge) == team:
                Trace.objects.bulk_create(Trace(team=team, digest=one) for one in address_digests(person))
            end_membership(team, person)
            if is_empty := not team.memberships.exists():
                team.invitations.all().delete()
            username = rf"(?<![^\W_]){re.escape(person.get_username())}(?![^\W_])"
            if is_empty or re.search(username, team.name, re.IGNORECASE):
                set_name(team, free_name(team.challenge, f"Anonymous {team.pk}"))


def _merge(old: Team, new: Team) -> None:
    """For a team whose last member has joined another."""
    old.invitations.all().delete()
    Team.objects.filter(pk=old.pk).update(merged_into=new)
    inherit(old, old)  # A deleted account's successor must still find here what the team had used.
    _hand_over(old, new)
    end_with_merger(old)


def successor(team: Team) -> Team:
    """The team itself, unless it has merged. What it still holds then follows its last member, wherever they go."""
    if not team.merged_into:
        return team
    if not (last := mergers().filter(team=team).first()):
        return successor(team.merged_into)
    if present := team_of(last.user, team.challenge):
        return present
    since = Departure.objects.filter(team__challenge=team.challenge_id, user=last.user, pk__gt=last.pk)
    at_deletion = since.order_by("pk").last()
    return successor(at_deletion.team if at_deletion else team.merged_into)


def merge_again(round_: Round, has_reopened: bool, **_: object) -> None:
    """In a round that opens again, teams that merged while it was closed would be ranked twice."""
    if has_reopened:
        for old in round_.challenge.teams.exclude(merged_into=None):
            _hand_over(old, successor(old))


def _hand_over(old: Team, new: Team) -> None:
    merged.send(Team, old=old, new=new)
    note_change(new.challenge.boards(), old.pk, new.pk)
