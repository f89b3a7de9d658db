import pytest
from django.test import Client

from datajoust_challenges.teams import invitations, rosters
from tests.support.site import change


@pytest.fixture
def enrol(challenge, olga):
    """Import these lines into a challenge that is by invitation. Returns what changed."""
    change(challenge, state="invitation")

    def run(*lines, header="name,id,email,team", **options):
        return rosters.import_roster(olga, challenge, "\n".join([header, *lines]), **options)

    return run


@pytest.fixture
def listed(challenge):
    """The invited, by id or else by address."""
    return lambda: {one.id or one.email: one for one in invitations.invitees(challenge)}


@pytest.fixture
def accept(person):
    """Press the button on a link's page as someone."""

    def press(name, link):
        (client := Client()).force_login(person(name))
        return client.post(link, follow=True)

    return press
