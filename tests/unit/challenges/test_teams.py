import pytest
from django.urls import reverse

from datajoust_challenges.base.rules import NotAccepted
from datajoust_challenges.hosting import locks, rounds
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.ranking.entries import final_picks
from datajoust_challenges.submissions.services import decisions
from datajoust_challenges.teams import admission, invitations, members
from datajoust_challenges.teams.models import Acceptance
from datajoust_challenges.teams.organizers import add_organizer, remove_organizer
from datajoust_platform.accounts.models import User
from datajoust_platform.accounts.services import delete_account
from datajoust_worker.tasks import run_queued_here
from tests.support.pages import form_on
from tests.support.site import ago, change


def test_the_size_cap_and_the_lock_date(challenge, person, team_up):
    change(challenge, team_size=2)
    team_up("ada", "bob")
    with pytest.raises(NotAccepted, match="at most 2 members"):
        team_up("bob", "cy")
    members.invite(person("cy"), challenge, person("bob"))
    change(challenge, teams_lock=ago(seconds=1))
    with pytest.raises(NotAccepted, match="locked"):
        members.leave(person("bob"), challenge)
    with pytest.raises(NotAccepted, match="locked"):
        members.accept(person("bob"), challenge, person("bob").invitations.get().pk)


def test_an_invitation_is_for_its_addressee_alone(challenge, person):
    members.invite(person("ada"), challenge, person("bob"))
    number = person("bob").invitations.get().pk
    with pytest.raises(NotAccepted, match="no longer open"):
        members.accept(person("eve"), challenge, number)
    members.drop_invitation(person("eve"), challenge, number)
    assert person("bob").invitations.exists()
    members.drop_invitation(person("ada"), challenge, number)
    assert not person("bob").invitations.exists()


def test_an_invitation_is_withdrawn_under_the_lock_that_accepting_it_takes(challenge, person, monkeypatch):
    members.invite(person("ada"), challenge, person("bob"))
    invitations, open_when_locked = person("bob").invitations, []
    monkeypatch.setattr(locks, "hold", lambda name: open_when_locked.append(invitations.count()))
    assert members.drop_invitation(person("ada"), challenge, invitations.get().pk)
    assert open_when_locked == [1]


def test_a_merger_leaves_closed_rounds_as_they_were(board, submit, team_up, person):
    submit("ada", score=True)
    submit("bob", score=True)
    change(board.round, closes_at=ago(seconds=0))
    team_up("ada", "bob")
    assert [row.team for row in standings(board)] == ["ada", "bob"]
    assert person("bob").memberships.get().team.name == "ada"


@pytest.mark.parametrize(
    ("name", "reason"),
    [*((name, "Another team has") for name in ("ADA", "random", "organizers (trial)")), ("a\u202eb", "visible")],
)
def test_a_name_cannot_pass_for_another(challenge, submit, person, name, reason):
    submit("ada")
    run_queued_here()
    with pytest.raises(NotAccepted, match=reason):
        members.rename(person("bob"), challenge, name)


def test_terms_are_accepted_by_version_and_guard_the_data(board, challenge, submit, person, console, client):
    file, join = (
        reverse("data-file", args=[*board.url_arguments, "data/first/pool.csv"]),
        reverse("join", args=["pets"]),
    )
    client.force_login(person("ada"))
    for number in (1, 2):
        console("console-page", "terms", text=f"Be fair, edition {number}.")
        assert client.get(file).url == join
        with pytest.raises(NotAccepted, match="current terms"):
            submit("ada")
        assert client.post(join, {"terms": number}).status_code == 400
        assert client.post(join, {"terms": number - 1, "accept": "on"}).status_code == 400
        client.post(join, {"terms": number, "accept": "on"})
        assert submit("ada").state == "queued"
    assert list(Acceptance.objects.values_list("user__username", "terms__number")) == [("ada", 1), ("ada", 2)]


def test_a_baselines_page_leads_to_the_terms_that_guard_it(board, challenge, person, console, client):
    run_queued_here()
    page = board.submissions.filter(team__is_baseline=True).first().get_absolute_url()
    console("console-page", "terms", text="Be fair.")
    assert client.get(page).url.startswith(reverse("account_login"))
    client.force_login(person("ada"))
    assert form_on(client.get(page, follow=True), "Join the challenge").send(accept="on").redirect_chain[-1][0] == page
    client.force_login(person("cy"))
    elsewhere = client.post(reverse("join", args=["pets"]) + "?next=//a.example", {"terms": 1, "accept": "on"})
    assert elsewhere.url == reverse("submit", args=["pets"])
    client.force_login(person("bob"))
    change(challenge, is_archived=True)
    assert "nobody can join" in client.get(page, follow=True).text
    change(challenge, state="invitation")
    assert client.get(page).status_code == 404


def test_approval(challenge, submit, console, with_mail, mailoutbox):
    change(challenge, needs_approval=True)
    for name, answer in {"ada": "yes", "bob": "no"}.items():
        assert admission.join(with_mail(name), challenge) is None
        with pytest.raises(NotAccepted, match="waiting for the organizers"):
            submit(name)
        console("console-admission", challenge.admissions.latest("pk").pk, admit=answer)
    assert submit("ada").state == "queued"
    with pytest.raises(NotAccepted, match="not admitted"):
        submit("bob")
    run_queued_here()
    assert [(mail.to[0], mail.subject.split()[-1]) for mail in mailoutbox] == [
        ("ada@example.org", "approved"),
        ("bob@example.org", "declined"),
    ]


@pytest.mark.parametrize(
    ("domain", "verified", "allowed"),
    [("uni.edu", True, True), ("cs.UNI.edu", True, True), ("uni.edu", False, False), ("notuni.edu", True, False)],
)
def test_allowed_domains_need_a_verified_address(challenge, with_mail, domain, verified, allowed):
    change(challenge, email_domains=["uni.edu"])
    assert (admission.obstacle(with_mail("ada", domain, verified), challenge) is None) == allowed


@pytest.mark.parametrize(
    ("state", "listed_for", "open_to"),
    [
        ("draft", "olga", "olga"),
        ("unlisted", "olga ada bob", "olga ada bob eve"),
        ("invitation", "olga ada bob", "olga ada bob"),
        ("public", "olga ada bob eve", "olga ada bob eve"),
    ],
)
def test_who_finds_and_opens_a_challenge(challenge, console, client, person, with_mail, state, listed_for, open_to):
    person("ada")
    console("console-people", names="ADA\nBob B. <Bob@example.org>; eve@example.org")
    with_mail("bob")
    with_mail("eve", verified=False)
    change(challenge, state=state)
    for name in ("olga", "ada", "bob", "eve"):
        client.force_login(person(name))
        assert (challenge.get_absolute_url() in client.get("/").text) == (name in listed_for)
        assert (client.get(challenge.get_absolute_url()).status_code == 200) == (name in open_to)


def test_nobody_both_organizes_and_competes(challenge, submit, person, olga):
    submit("ada")
    with pytest.raises(NotAccepted, match="competes"):
        add_organizer(olga, challenge, person("ada"))
    with pytest.raises(NotAccepted, match="needs an organizer"):
        remove_organizer(olga, challenge, olga)
    admission.join(person("cy"), challenge)
    add_organizer(olga, challenge, person("cy"))
    remove_organizer(olga, challenge, person("cy"))
    with pytest.raises(NotAccepted, match="not admitted"):
        submit("cy")


def test_an_entry_to_a_closed_round_stays_its_authors_when_they_join_another_team(
    board, submit, team_up, person, olga, console, client
):
    entry = submit("ada", score=True).submission
    change(board.round, closes_at=ago(seconds=0))
    team = team_up("bob", "ada")
    for name, status in {"ada": 200, "bob": 404}.items():
        client.force_login(person(name))
        assert client.get(entry.get_absolute_url()).status_code == status
    assert console("console-export-standings", "json").json()[0]["members"] == "ada"
    admission.set_ban(olga, team, "Cheating", banned=True)
    assert standings(board) == []


def test_an_organizer_renames_a_team_and_removes_a_member(team_up, console, person):
    team = team_up("ada", "bob")
    console("console-team", team.pk, name="Politer")
    console("console-team", team.pk, remove="bob")
    assert [person(name).memberships.get().team.name for name in ("ada", "bob")] == ["Politer", "bob"]


def test_someone_who_leaves_gets_their_name_back(board, challenge, submit, team_up, person):
    submit("bob", score=True)
    change(board.round, closes_at=ago(seconds=0))
    team_up("ada", "bob"), team_up("ada", "cy")
    members.rename(person("dee"), challenge, "CY")  # which no board shows
    with pytest.raises(NotAccepted, match="Another team has that name"):
        members.rename(person("dee"), challenge, "bob")  # which the closed round does
    members.leave(person("bob"), challenge)
    assert person("bob").memberships.get().team.name == "bob"
    assert standings(board)[0].team == "bob (earlier)"


def test_withdrawing_the_invitation_of_someone_who_has_joined_is_refused(challenge, console, with_mail, submit):
    console("console-people", names="ada@example.org")
    submit(with_mail("ada").username)
    assert "ban their own" in console("console-admission", challenge.admissions.get().pk, admit="no").text


@pytest.fixture
def left_behind(board, challenge, submit, team_up, person):
    """Bob joins ada and leaves. She then submits, and after the close merges into the team of cy."""
    team_up("ada", "bob")
    members.leave(person("bob"), challenge)
    submit("bob", score=True)
    entry = submit("ada", range(20), score=True).submission
    change(board.round, closes_at=ago(seconds=0))
    team_up("cy", "ada")
    return entry


def test_someone_who_left_a_team_gets_nothing_of_it_when_it_merges(left_behind, board, person, client):
    for name, status in {"ada": 200, "bob": 404, "cy": 404}.items():
        client.force_login(person(name))
        for page in ("", "file/"):
            assert client.get(left_behind.get_absolute_url() + page).status_code == status
        assert (left_behind.get_absolute_url() in client.get("/challenges/pets/submissions/").text) == (status == 200)
        page = client.get(board.get_absolute_url())
        assert page.text.count(f'data-team="{page.context["own_team"]}"') == (name != "cy")


def test_a_ban_reaches_the_earlier_teams_of_its_members_alone(left_behind, board, challenge, person, olga):
    members.leave(person("ada"), challenge)
    for name, ranked in {"cy": {"ada (earlier)", "bob"}, "ada": {"bob"}, "bob": {"ada (earlier)"}}.items():
        team = person(name).memberships.get().team
        admission.set_ban(olga, team, "Cheating", banned=True)
        assert {row.team for row in standings(board)} == ranked
        with pytest.raises(NotAccepted, match="banned already"):
            admission.set_ban(olga, team, "Cheating", banned=True)
        admission.set_ban(olga, team, "A mistake", banned=False)
        assert len(standings(board)) == 2


@pytest.fixture
def picked(board, submit, person):
    """Each picks the worse of two submissions."""

    def pick(name):
        submit(name, range(30), score=True)
        decisions.set_pick(person(name), submission := submit(name, range(3), score=True).submission, picked=True)
        return submission.pk

    return pick


def picks_on(board):
    return {row.submission_id for row in final_picks(board)}


def test_both_teams_picks_stay_where_there_is_room(board, picked, team_up):
    change(board.round, final_picks=2)
    chosen = {picked("ada"), picked("bob")}
    team_up("ada", "bob")
    assert picks_on(board) == chosen


def test_without_room_the_joiner_must_say_which_pick_to_give_up(board, challenge, picked, team_up, person):
    kept, given_up = picked("ada"), picked("bob")
    with pytest.raises(NotAccepted, match=rf"2 final picks .* allows 1. To join, give up 1 of yours \(#{given_up}\)"):
        team_up("ada", "bob")
    invitation = person("bob").invitations.get().pk
    with pytest.raises(NotAccepted, match="give up 1 of yours"):
        members.accept(person("bob"), challenge, invitation, unpick=[kept])
    assert picks_on(board) == {kept, given_up}
    members.accept(person("bob"), challenge, invitation, unpick=[given_up])
    assert picks_on(board) == {kept}


def test_a_retried_pick_does_not_displace_the_one_chosen_since(board, submit, picked, person, olga):
    first = submit("ada", range(30)).submission
    decisions.set_pick(person("ada"), first, picked=True)
    decisions.cancel(person("ada"), first)
    second = picked("ada")
    decisions.retry(olga, first)
    run_queued_here()
    assert {row.submission_id for row in final_picks(board, first.team)} == {second}


def test_teams_that_merged_after_the_close_are_one_when_the_round_opens_again(board, submit, team_up, olga, challenge):
    submit("ada", score=True)
    submit("bob", score=True)
    change(board.round, closes_at=ago(seconds=0))
    team_up("ada", "bob")
    spec = board.round.as_spec().model_copy(update={"closes": None})
    rounds.apply_round(olga, challenge, spec)
    assert [(row.team, row.entries) for row in standings(board)] == [("ada", 2)]


def test_a_deleted_account_does_not_shed_its_quota_when_its_team_merges(board, submit, team_up, with_mail):
    change(board.round, per_day=1)
    team_up("ada", with_mail("bob").username)
    submit("bob")
    delete_account(User.objects.get(username="bob"))
    team_up("cy", "ada")
    with pytest.raises(NotAccepted, match="for today"):
        submit(with_mail("bob").username)


@pytest.mark.parametrize("name", ["ada", "ada@example.org"])
@pytest.mark.parametrize("is_invited_first", [True, False])
def test_with_invitation_and_approval_an_invited_person_waits(
    board, challenge, console, client, with_mail, submit, name, is_invited_first
):
    client.force_login(ada := with_mail("ada"))
    steps = [
        lambda: console("console-people", names=name),
        lambda: change(challenge, state="invitation", needs_approval=True),
    ]
    for step in steps if is_invited_first else steps[::-1]:
        step()
    data = reverse("data-file", args=[*board.url_arguments, "data/first/pool.csv"])
    with pytest.raises(NotAccepted, match="Ask to join first"):
        submit("ada")
    assert "waiting for the organizers" in client.post(reverse("join", args=["pets"]), follow=True).text
    console("console-people", names=name)
    assert (client.get(data).status_code, ada.memberships.exists()) == (302, False)
    console("console-admission", challenge.admissions.get(state="waiting").pk, admit="yes")
    assert (client.get(data).status_code, submit("ada").state) == (200, "queued")


def test_asking_to_join_is_no_invitation(challenge, client, person):
    admission.join(person("ada"), change(challenge, needs_approval=True))
    change(challenge, state="invitation")
    client.force_login(person("ada"))
    assert client.get(challenge.get_absolute_url()).status_code == 404


def test_where_anyone_may_ask_an_invitation_is_the_approval(challenge, olga, person, submit):
    admission.join(person("ada"), change(challenge, needs_approval=True))
    assert [invitations.invite(olga, challenge, ["ada", person("bob").username]) for _ in range(2)] == [2, 0]
    assert submit("ada").state == submit("bob").state == "queued"


def test_lifting_a_ban_frees_no_earlier_team_of_someone_who_had_left(challenge, team_up, person, olga):
    left = team_up("ada", "bob")
    members.leave(person("bob"), challenge)
    joined = team_up("cy", "bob")
    for team in (left, joined):
        admission.set_ban(olga, team, "Cheating", banned=True)
    banned = set(challenge.teams.exclude(ban_reason="")) - {left}
    admission.set_ban(olga, left, "Appeal upheld", banned=False)
    assert set(challenge.teams.exclude(ban_reason="")) == banned
