"""Organizers' invitations. Each has a personal link, which admits the first account that uses it."""

import re
from collections.abc import Iterable
from typing import Any

from allauth.account.models import EmailAddress
from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.http import Http404
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from datajoust.client.records.course import Invitee
from datajoust.core.errors import quoted
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import locked, organizing
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.hosting.services import find_person
from datajoust_challenges.mail.notices import leave_notice
from datajoust_challenges.mail.services import addresses_of, write_to
from datajoust_challenges.teams.admission import Barred, Obstacle, approves_invited, holder_of, named_in_log
from datajoust_challenges.teams.imported import (
    has_taken_place,
    imported_holder,
    mark_of_accounts,
    take_place,
    vacate_place,
)
from datajoust_challenges.teams.members import follow_roster, leave_roster_team
from datajoust_challenges.teams.models import Admission
from datajoust_challenges.teams.services import has_entries, team_of

MAX_AT_ONCE = 2000
DEAD = "This link does not work. It may have been replaced or withdrawn, or copied only in part. Ask the organizers."
USED = "Another account has used this link. If it is yours, sign in with it. If not, ask the organizers for a new link."


def invite(by: Person, challenge: Challenge, names: Iterable[str]) -> int:
    """By username or e-mail address. Returns how many had not been invited or admitted before."""
    with organizing(by, challenge):
        count = 0
        for name in names:
            who: dict[str, Any] = {"user": None, "email": name.lower()} if "@" in name else {"user": find_person(name)}
            found = challenge.admissions.filter(**who).first() or Admission(challenge=challenge, **who)
            if found.is_invited or found.state == Admission.State.ADMITTED:
                continue
            if found.state == Admission.State.DECLINED:  # It may have been withdrawn because the wrong account used it.
                found.used_by = None
            if not (found.state == Admission.State.WAITING and approves_invited(challenge)):
                found.state = Admission.State.INVITED
            found.is_invited, count = True, count + 1
            found.save()
            record(by, challenge, Action.INVITED, **named_in_log(found))
            send_link(found)
            leave_notice([found.user_id] if found.user_id else [], challenge, "You are invited.")
        return count


def replace_link(by: Person, admission: Admission, confirmed: str = "") -> None:
    """The old one stops working. It also renews an invitation that was withdrawn, or used by the wrong account."""
    with organizing(by, challenge := admission.challenge):
        admission.refresh_from_db()
        # The number is part of what is confirmed, so a request that is sent again replaces nothing.
        warnings = [f"This makes link {admission.link_number + 1} for {admission}. Earlier ones stop working."]
        person = None if imported_holder(admission) else admission.used_by or admission.user
        is_imported = bool(person and has_taken_place(person, challenge))
        if person and (is_imported or admission.used_by):
            warnings += _losses_of(person, challenge, is_imported=is_imported)
        if (asked := NeedsConfirmation(warnings)).token != confirmed:
            raise asked
        if person and is_imported:  # The new link leads to the same place.
            vacate_place(person, admission)
            admission.refresh_from_db()
        elif person and admission.used_by:
            leave_roster_team(by, person, challenge)
            admission.used_by = None
        if admission.state == Admission.State.DECLINED:
            admission.state, admission.is_invited = Admission.State.INVITED, True
        admission.link_number += 1
        admission.save()
        record(by, challenge, Action.LINK_REPLACED, **named_in_log(admission))
        send_link(admission)


def _losses_of(person: Person, challenge: Challenge, *, is_imported: bool) -> list[str]:
    said = [f"{person} has used the invitation, and will lose it."]
    if (team := team_of(person, challenge)) is None:
        return said
    if is_imported:
        said.append(f"Their place in {team} goes to whoever uses the new link.")
    else:
        said.append(f"They {'leave the team of the roster, and ' if team.roster_name else ''}stay in the challenge.")
    if (is_imported or (team.roster_name and team.memberships.count() > 1)) and has_entries(team):
        said.append(f"Whatever {person} has sent still counts for {team}, until you disqualify it.")
    return said


def _key(admission: Admission) -> str:
    """Derived from the site's secret, so that no table, export or log holds it."""
    facts = f"{admission.pk} {int(admission.created_at.timestamp())} {admission.link_number}"
    return f"{admission.pk}-{salted_hmac('invitation', facts, algorithm='sha256').hexdigest()[:32]}"


def link_path(admission: Admission) -> str:
    return reverse("personal-link", args=[_key(admission)])


def send_link(admission: Admission) -> None:
    addresses = [admission.email] if admission.email else addresses_of([admission.user_id])
    body = "Open this link to take part. It is yours alone, so do not pass it on."
    write_to(addresses, admission.challenge, "You are invited", body, link_path(admission))


def linked_by(key: str) -> Admission:
    if found := re.fullmatch(r"([0-9]{1,18})-[0-9a-f]{32}", key):
        for admission in Admission.objects.filter(pk=found[1]).exclude(state=Admission.State.DECLINED):
            if constant_time_compare(key, _key(admission)):
                return admission
    raise Http404(DEAD)


def owner_of(admission: Admission) -> Person | None:
    """The one account that can still use its link. None while anyone can."""
    holder = None if imported_holder(admission) else holder_of(admission)
    return holder if holder and (admission.user or admission.used_by or team_of(holder, admission.challenge)) else None


def use_link(person: Person, key: str) -> Challenge:
    """From now on the invitation is this person's. They still join, and accept any terms, as everyone does."""
    with locked(challenge := linked_by(key).challenge):
        challenge.require_unarchived()
        if owner_of(admission := linked_by(key)) not in (None, person):
            raise NotAccepted(USED)
        imported = imported_holder(admission)
        if (admission.user or admission.used_by) and not imported:
            return challenge
        if challenge.is_organized_by(person):
            raise Barred(Obstacle.ORGANIZER, f"{Obstacle.ORGANIZER.value} The link still works for its owner.")
        if challenge.admissions.filter(user=person.pk, state=Admission.State.DECLINED).exists():
            raise Barred(Obstacle.DECLINED)
        theirs = challenge.admissions.filter(used_by=person.pk, is_enrolled=True)
        if admission.is_enrolled and theirs.exclude(state=Admission.State.DECLINED).exists():
            raise NotAccepted("You have already used a link of your own, and this one is for someone else.")
        if imported:
            take_place(person, imported, challenge)
        else:
            Admission.objects.filter(pk=admission.pk).update(used_by=person.pk)
            if admission.roster_team:
                follow_roster(challenge, {person: admission.roster_team})
        record(person, challenge, Action.LINK_USED, admission)
        return challenge


def find_invited(challenge: Challenge, who: str) -> Admission:
    """By address or id as the roster has it, or else by username."""
    who = who.strip()
    by_roster = Q(email=who.lower()) | Q(student_id__iexact=who)
    by_account = Q(user__username__iexact=who) | Q(used_by__username__iexact=who)
    for admission in (challenge.admissions.filter(one).order_by("pk").last() for one in (by_roster, by_account)):
        if who and admission:
            return admission
    raise Http404(f"Nobody is invited under the address, id or username {quoted(who)}.")


def invitees(challenge: Challenge, site: str = "") -> list[Invitee]:
    """For organizers alone, and without requests to join. `site` is the address that the links start with."""
    invited = challenge.admissions.filter(Q(user=None) | Q(is_invited=True))
    verified = EmailAddress.objects.filter(email=OuterRef("email"), verified=True).values("user__username")[:1]
    rows = invited.annotate(username=Coalesce("user__username", "used_by__username", Subquery(verified)))
    teams = dict(challenge.memberships.values_list("user__username", "team__name"))
    found = []
    for one in rows.order_by("-is_enrolled", "pk"):
        state: Any = "joined" if one.username in teams else "signed up" if one.username else "not signed up"
        state = "withdrawn" if one.state == Admission.State.DECLINED else state
        is_imported = (one.username or "").endswith(mark_of_accounts(challenge))
        has_link = state != "withdrawn" and (is_imported or (state != "joined" and not one.used_by_id))
        found.append(
            Invitee(
                number=one.pk,
                name=one.name,
                id=one.student_id,
                email=one.email,
                roster_team=one.roster_team,
                on_roster=one.is_enrolled,
                username=one.username or "",
                team=teams.get(one.username, ""),
                state=state,
                link=site + link_path(one) if has_link else "",
            )
        )
    return found
