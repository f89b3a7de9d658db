import pytest
from django.urls import reverse

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.teams.admission import set_ban
from datajoust_platform.accounts.services import add_user, delete_account
from tests.support.site import change


def test_deleting_an_account_leaves_an_anonymous_row(board, submit, team_up, client, console, with_mail, person):
    change(submit("ada", score=True).submission, method="ada's trick", file_name="ada.csv")
    submit("bob", score=True)
    team_up("bob", "cy")
    before = [(row.rank, row.score) for row in standings(board)]
    for name in ("ada", "bob"):
        client.force_login(with_mail(name))
        assert client.post(reverse("account-delete"), {"username": "someone"}).status_code == 400
        assert "account is deleted" in client.post(reverse("account-delete"), {"username": name}, follow=True).text
    assert [(row.rank, row.score) for row in standings(board)] == before
    pages = [
        client.get(board.get_absolute_url()),
        console("console-audit"),
        console("console-export-submissions", "json"),
    ]
    assert not [
        name for name in (">ada", "ada'", "ada.", '"ada', ">bob", '"bob') for page in pages if name in page.text
    ]
    assert person("cy").memberships.get().team.submissions.count() == 1


def test_the_last_organizer_of_a_live_challenge_cannot_leave_it_unattended(olga):
    with pytest.raises(NotAccepted, match="only organizer"):
        delete_account(olga)


def test_sign_in_attempts_are_limited(db, client):
    _, password = add_user("ada", organizer=False)
    for _ in range(5):
        client.post(reverse("account_login"), {"login": "ada", "password": "wrong"})
    assert (
        "Too many failed login attempts"
        in client.post(reverse("account_login"), {"login": "ada", "password": password}).text
    )


def test_the_operator_grants_the_role_and_activates_in_the_admin(admin_client, with_mail, person):
    ada = change(with_mail("ada", verified=False), email="ada@example.org")
    for action in ("grant_role", "activate_users"):
        admin_client.post(reverse("admin:accounts_user_changelist"), {"action": action, "_selected_action": ada.pk})
    assert person("ada").has_perm("hosting.add_challenge")
    assert ada.emailaddress_set.get().verified


def test_deleting_an_account_sheds_neither_quota_nor_ban(board, submit, with_mail, olga):
    change(board.round, per_round=1)
    team = submit(with_mail("ada").username).submission.team
    delete_account(team.founder)
    change(with_mail("ada2").emailaddress_set.get(), email="ada@example.org")
    with pytest.raises(NotAccepted, match="has used its 1 submission"):
        submit("ada2")
    set_ban(olga, team, "Cheating", banned=True)
    with pytest.raises(NotAccepted, match="banned"):
        submit("ada2")
