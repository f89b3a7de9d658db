import re
import time

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.test import Client
from django.urls import reverse

from datajoust_challenges.api.models import Token
from datajoust_challenges.hosting.services import set_organizer_role
from datajoust_platform.accounts.services import delete_account
from tests.support.site import change

pytestmark = pytest.mark.django_db(transaction=True)  # allauth acts on the commit
PASSWORD = "a long password"


def code_for(key):
    return format_hotp_value(hotp_value(key, int(time.time()) // 30))


def sign_in(name):
    (client := Client()).post(reverse("account_login"), {"login": name, "password": PASSWORD})
    return client


def with_password(user):
    user.set_password(PASSWORD)
    user.save()
    return user


def set_up(client):
    """The key, and the recovery codes."""
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    page = client.get(reverse("mfa_activate_totp")).text
    assert ("<svg" in page, "data:" in page, "style=" in page) == (True, False, False)
    key = re.search(r'id="secret">(\w+)', page)[1]
    assert "Incorrect" in client.post(reverse("mfa_activate_totp"), {"code": "none"}).text
    page = client.post(reverse("mfa_activate_totp"), {"code": code_for(key)}, follow=True).text
    return key, re.search(r'id="recovery_codes">([^<]+)', page)[1].split()


def is_signed_in(client):
    return client.get(reverse("account")).status_code == 200


def test_signing_in_takes_a_code_and_each_code_works_once(person):
    with_password(person("ada"))
    here, elsewhere = sign_in("ada"), sign_in("ada")
    key, recovery = set_up(here)
    assert (is_signed_in(here), is_signed_in(elsewhere), len(recovery)) == (True, False, 10)
    for code in (code_for(key), recovery[0]):
        for works in (True, False):
            client = sign_in("ada")
            assert not is_signed_in(client)
            client.post(reverse("mfa_authenticate"), {"code": code})
            assert is_signed_in(client) == works


@pytest.mark.parametrize("kind", ["role", "co-organizer", "staff"])
def test_where_it_is_required_an_organizer_gets_nothing_without_it(board, challenge, person, settings, kind):
    user = with_password(person("ada"))
    if kind == "role":
        set_organizer_role(user)
    elif kind == "staff":
        change(user, is_staff=True)
    else:
        challenge.organizers.add(user)
    page = {"role": reverse("new-challenge"), "staff": "/admin/"}.get(kind, reverse("console", args=["pets"]))
    browser, program = sign_in("ada"), Client(headers={"Authorization": f"Bearer {Token.issue(user, 'a')}"})

    def statuses():
        return browser.get(page).status_code, program.get("/api/v1/challenges/pets/leaderboard").status_code

    assert statuses() == (200, 200)
    settings.REQUIRE_SECOND_FACTOR = True
    assert statuses() == (302, 403)
    assert "requires a second factor" in browser.get(page, follow=True).text
    assert "requires a second factor" in program.get("/api/v1/account").json()["message"]
    set_up(browser)
    assert statuses() == (200, 200)
    browser.post(reverse("mfa_deactivate_totp"))
    assert statuses() == (302, 403)


def test_it_is_not_required_of_participants(person, client, settings):
    settings.REQUIRE_SECOND_FACTOR = True
    client.force_login(person("ada"))
    assert client.get("/").status_code == 200
    assert Token.find(Token.issue(person("ada"), "a"))


def test_someone_with_no_password_and_no_verified_address_can_set_it_up(person, client):
    (user := person("ada")).set_unusable_password()
    user.save()
    user.emailaddress_set.create(email="ada@example.org", verified=False)
    client.force_login(user)
    key = re.search(r'id="secret">(\w+)', client.get(reverse("mfa_activate_totp")).text)[1]
    client.post(reverse("mfa_activate_totp"), {"code": code_for(key)})
    assert user.has_second_factor


def test_the_admin_signs_nobody_in_by_a_password_alone(person):
    change(with_password(person("root")), is_staff=True, is_superuser=True)
    change(with_password(person("clerk")), is_staff=True)
    set_up(root := sign_in("root"))
    for status, client in {302: Client(), 403: sign_in("clerk")}.items():
        client.post(reverse("admin:login"), {"username": "root", "password": PASSWORD})
        assert client.get(reverse("admin:accounts_user_changelist")).status_code == status
    assert root.get(reverse("admin:accounts_user_changelist")).status_code == 200
    assert root.get("/admin/mfa/authenticator/").status_code == 404


@pytest.mark.parametrize("way", ["admin", "shell", "deletion"])
def test_it_is_erased_by_the_operator_or_with_the_account(person, admin_client, cli, monkeypatch, way):
    user = with_password(person("ada"))
    set_up(sign_in("ada"))
    assert Authenticator.objects.count() == 2
    if way == "admin":
        chosen = {"action": "remove_second_factors", "_selected_action": user.pk}
        admin_client.post(reverse("admin:accounts_user_changelist"), chosen)
    elif way == "shell":
        monkeypatch.setattr("datajoust_platform.server.actions.open_site", lambda: None)
        assert "no account named" in cli("adduser", "adda", "--remove-second-factor").err
        assert "Removed" in cli("adduser", "ada", "--remove-second-factor").out
    else:
        delete_account(user)
    assert not Authenticator.objects.exists()
