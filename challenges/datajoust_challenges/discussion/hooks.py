from django.dispatch import receiver

from datajoust_challenges.base.web import Person
from datajoust_challenges.discussion import posts
from datajoust_challenges.teams.context import TABS, Tab
from datajoust_challenges.teams.signals import account_deleted

TABS.append(Tab(90, "discussion", "Discussion"))


@receiver(account_deleted)
def erase_words(person: Person, **_: object) -> None:
    posts.erase(person)
