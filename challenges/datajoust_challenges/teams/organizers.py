"""Who organizes a challenge, and what they announce to its teams."""

from django.http import Http404

from datajoust_challenges.audit.log import Action, differences, record
from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.base.web import Person
from datajoust_challenges.hosting.locks import organizing
from datajoust_challenges.hosting.models import Announcement, Challenge
from datajoust_challenges.mail.services import addresses_of, write_to
from datajoust_challenges.teams.models import Admission
from datajoust_challenges.teams.services import end_membership, has_entries, team_of
from datajoust_challenges.teams.viewer import ROLES


def add_organizer(by: Person | None, challenge: Challenge, person: Person) -> None:
    with organizing(by, challenge):
        if team := team_of(person, challenge):
            if team.ban_reason or has_entries(team):
                raise NotAccepted(f"{person} competes in this challenge, and organizers see its hidden data.")
            end_membership(team, person)
            team.invitations.all().delete()
        if not challenge.is_organized_by(person):
            challenge.organizers.add(person.pk)
            for model in ROLES.values():  # A rater, for one, must not see who submitted.
                model.objects.filter(challenge=challenge, user=person.pk).delete()
            record(by, challenge, Action.ORGANIZER_ADDED, person_id=person.pk)


def remove_organizer(by: Person, challenge: Challenge, person: Person) -> None:
    with organizing(by, challenge, even_archived=True):
        if not challenge.is_organized_by(person):
            return
        if challenge.organizers.count() == 1:
            raise NotAccepted(f"{challenge.title} needs an organizer. Add another first.")
        challenge.organizers.remove(person.pk)
        # They have seen the hidden data, so they compete only if an organizer admits them.
        declined = {"state": Admission.State.DECLINED, "is_invited": False}
        Admission.objects.update_or_create(challenge=challenge, user_id=person.pk, defaults=declined)
        record(by, challenge, Action.ORGANIZER_REMOVED, person_id=person.pk)


def announce(by: Person, challenge: Challenge, title: str, text: str, *, on_site: bool, by_mail: bool) -> int:
    """Returns the number of e-mails queued."""
    with organizing(by, challenge):
        if on_site:
            Announcement.objects.create(challenge=challenge, title=title, text=text)
            record(by, challenge, Action.ANNOUNCED, title, changes=[["text", "", text]])
        if not by_mail:
            return 0
        readers = challenge.memberships.filter(team__ban_reason="").values_list("user", flat=True)
        count = write_to(addresses_of(readers), challenge, title, text)
        record(by, challenge, Action.MAILED, title, changes=[["text", "", text], ["recipients", "", str(count)]])
        return count


def find_announcement(challenge: Challenge, announcement_id: int) -> Announcement:
    if (found := challenge.announcements.filter(pk=announcement_id).first()) is None:
        raise Http404(f"There is no announcement {announcement_id}.")
    return found


def replace_announcement(by: Person, announcement: Announcement, title: str, text: str) -> None:
    with organizing(by, challenge := announcement.challenge):
        now, words = find_announcement(challenge, announcement.pk), {"title": title, "text": text}
        if changes := differences({"title": now.title, "text": now.text}, words):
            Announcement.objects.filter(pk=now.pk).update(**words)
            record(by, challenge, Action.ANNOUNCEMENT_REPLACED, now.title, changes=changes)


def remove_announcement(by: Person, challenge: Challenge, announcement_id: int) -> bool:
    """False where it may have been removed before."""
    with organizing(by, challenge):
        is_there = challenge.announcements.filter(pk=announcement_id).exists()
        if not is_there and challenge.events.filter(action=Action.ANNOUNCEMENT_REMOVED).exists():
            return False
        found = find_announcement(challenge, announcement_id)
        record(by, challenge, Action.ANNOUNCEMENT_REMOVED, found.title, changes=[["text", found.text, ""]])
        found.delete()
        return True
