"""The people of a challenge that came from another site. Each has an account that holds their place in its teams."""

from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.hashers import make_password

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.teams.models import Admission, Departure, Membership
from datajoust_challenges.teams.services import team_of


def mark_of_accounts(challenge: Challenge) -> str:
    """It ends the name of each account that came with it. Nobody can sign up under a name with a space."""
    return f" (imported {challenge.pk})"


def unsaved_holder(name: str, challenge: Challenge) -> Any:
    """An account that nobody can sign in to, whatever its name."""
    username = name[:120] + mark_of_accounts(challenge)
    return get_user_model()(username=username, is_active=False, password=make_password(None))


def imported_holder(admission: Admission) -> Person | None:
    """The imported account whose place its link hands over."""
    holder = admission.user or admission.used_by
    is_imported = holder and not holder.is_active and holder.username.endswith(mark_of_accounts(admission.challenge))
    return holder if is_imported else None


def invite_members(challenge: Challenge) -> None:
    """After an import, so that everyone in a team has a personal link. Nothing is sent."""
    admissions, members = challenge.admissions, challenge.memberships
    admissions.filter(state=Admission.State.WAITING, is_invited=False).delete()  # Nobody here is waiting.
    unlinked = members.exclude(user__in=admissions.exclude(used_by=None).values("used_by"))
    admissions.filter(user__in=unlinked.values("user")).update(state=Admission.State.ADMITTED, is_invited=True)
    Admission.objects.bulk_create(
        Admission(challenge=challenge, user_id=user_id, state=Admission.State.ADMITTED, is_invited=True)
        for user_id in unlinked.exclude(user__admissions__challenge=challenge).values_list("user", flat=True)
    )


def has_taken_place(person: Person, challenge: Challenge) -> bool:
    """Only an imported place is older than its challenge."""
    earlier = {"team__challenge": challenge, "user": person.pk, "joined_at__lt": challenge.created_at}
    return Membership.objects.filter(**earlier).exists() or Departure.objects.filter(**earlier).exists()


def vacate_place(person: Person, admission: Admission) -> None:
    """A new account holds it again, for whoever uses the next link."""
    holder = unsaved_holder(f"participant {admission.pk}.{admission.link_number}", admission.challenge)
    holder.save()
    take_place(holder, person, admission.challenge)


def take_place(person: Person, holder: Person, challenge: Challenge) -> None:
    """They get its team, and so the team's entries, quota, extensions and any ban. The caller holds the lock."""
    if team := team_of(person, challenge):
        raise NotAccepted(f"This link leads to a place in another team, and you already take part in {team}.")
    challenge.memberships.filter(user=holder.pk).update(user=person.pk)
    Departure.objects.filter(team__challenge=challenge, user=holder.pk).update(user=person.pk)
    challenge.admissions.filter(used_by=holder.pk).update(used_by=person.pk)
    if (theirs := challenge.admissions.filter(user=holder.pk)).exists():
        challenge.admissions.filter(user=person.pk).delete()  # A person has only one.
        theirs.update(user=person.pk)
