"""The console's actions by command, and taking them back."""

import csv
from importlib import import_module
from pathlib import Path

import pytest
from django.utils.html import escape

from datajoust_challenges.audit import migrations
from datajoust_challenges.audit.log import Action, record
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.leaderboards.standings import standings
from datajoust_challenges.submissions.quotas import OverQuota
from datajoust_challenges.teams import admission
from tests.support import selection_folder
from tests.support.commands import Verbs
from tests.support.pages import form_on
from tests.support.site import change

UNCHANGED = "It was so already, and nothing has changed."


def ranked(board):
    return [row.team for row in standings(board) if not row.is_baseline]


def test_settings_change_only_where_they_are_named_and_are_checked_as_on_the_page(organize, challenge, console):
    before = organize.json("settings")
    options = ["--team-size", 3, "--approval", "--zone", "Europe/Paris", "--teams-lock", "2030-01-31T18:00"]
    said = organize("set", *options, "--email-domains", "A.example, b.example")
    assert said.startswith("olga changed the settings: needs approval from no to yes; ")
    assert "teams lock from none to 2030-01-31 17:00 UTC" in said
    new = {"team_size": 3, "needs_approval": True, "zone": "Europe/Paris", "teams_lock": "2030-01-31T17:00:00Z"}
    assert organize.json("settings") == before | new | {"email_domains": ["a.example", "b.example"]}
    assert organize("set", *options) == UNCHANGED
    organize("set", "--zone", "UTC")
    assert organize.json("settings")["teams_lock"] == new["teams_lock"]
    assert "teams lock from 2030-01-31 17:00 UTC to none" in organize("set", "--teams-lock", "")
    on_page = form_on(console("console-settings"), "Save settings").send(team_size=0, title="")
    for line in organize.refusal("set", "--team-size", 0, "--title", "").splitlines():
        assert escape(line.partition(": ")[2]) in on_page.text
    assert "must be a date and time" in organize.refusal("set", "--teams-lock", "Friday")
    assert "state: Select a valid choice" in organize.refusal("set", "--state", "secret")


def test_a_page_comes_from_a_file_however_it_was_saved(organize, tmp_path):
    (file := tmp_path / "rules.md").write_text("# Règles\r\n\r\nBe fair.\r\n", encoding="utf-8-sig")
    assert organize("set-page", "Rules", file) == "olga changed the rules page."
    assert (organize("page", "rules"), organize("set-page", "rules", file)) == ("# Règles\n\nBe fair.", UNCHANGED)
    assert 'did you mean "rules"' in organize.refusal("set-page", "rule", file)


def test_an_announcement_is_replaced_and_removed(organize, console, client):
    assert organize("announce", "The deadline is Friday.") == 'olga announced "The deadline is Friday.".'
    (made,) = organize.json("announcements")
    organize("replace-announcement", made["id"], "It is Monday.", "--title", "Deadline")
    assert organize.json("announcements") == [made | {"title": "Deadline", "text": "It is Monday."}]
    stale = form_on(console("console-announcement", made["id"]), "Replace it")
    form_on(console("console-announcement", made["id"]), "Replace it").send(text="It is Tuesday.")
    assert "has been changed since" in stale.send(text="It is Sunday.").text
    assert "It is Tuesday." in client.get("/challenges/pets/").text
    assert organize("remove-announcement", made["id"]) == 'olga removed the announcement "Deadline".'
    assert (organize("remove-announcement", made["id"]), organize.json("announcements")) == (UNCHANGED, [])
    assert "sends no e-mail" in organize.refusal("announce", "Hello", "--mail")


def test_approvals_and_organizers(organize, challenge, person):
    change(challenge, needs_approval=True)
    for name in ("ada", "eve"):
        admission.join(person(name), challenge)
    assert organize.json("status")["waiting_to_join"] == 2
    assert [organize("approve", "ADA"), organize("approve", "ada")] == ["olga admitted ada.", UNCHANGED]
    assert organize("decline", "eve") == "olga declined eve."
    assert {one["name"]: one["state"] for one in organize.json("admissions")} == {"ada": "admitted", "eve": "declined"}
    assert "neither asked to join" in organize.refusal("approve", "nobody")
    assert organize("add-organizer", "eve") == "olga made eve an organizer."
    assert organize.json("organizers") == ["eve", "olga"]
    organize("remove-organizer", "eve")
    assert "needs an organizer" in organize.refusal("remove-organizer", "olga")


def test_a_ban_and_a_disqualification_leave_the_board_as_it_was(organize, board, submit, command, tmp_path, olga):
    sent = submit("ada", score=True).submission
    organize("rename-team", "ada", "a/b ..")
    before = standings(board)
    assert organize("ban", "A/B ..") == "olga banned the team a/b .. Reason: No reason was given."
    assert (ranked(board), organize("ban", "a/b ..")) == ([], UNCHANGED)
    organize("unban", "a/b ..")
    organize("disqualify", sent.pk, "--reason", "Copied")
    assert (ranked(board), organize.json("submissions")[0]["disqualification"]) == ([], "Copied")
    organize("reinstate", sent.pk)
    assert standings(board) == before
    assert 'did you mean "a/b .."' in organize.refusal("ban", "a/b")
    publish_folder(selection_folder(tmp_path / "other", classes=["a", "b"]), olga)
    other = Verbs(command, "olga", "organize", "other")
    assert "was sent to pets, and not to other" in other.refusal("disqualify", sent.pk, "--reason", "Mistyped")
    assert "Only the challenge's organizers" in Verbs(command, "ada", "organize", "pets").refusal("unban", "a/b ..")
    organize("download", "standings.csv", "--output", tmp_path / "out.csv")
    assert {row["team"] for row in csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())} == {
        "a/b .."
    }


def test_a_grant_is_taken_back_as_far_as_it_is_unused(organize, participate, board, submit, console):
    change(board.round, per_round=1)
    team = submit("ada", score=True).submission.team
    organize("grant", "ada", 5, "--reason", "Our outage")
    submit("ada", score=True)
    assert organize.json("grants") == [{"team": "ada", "round": "round-1", "track": "main", "granted": 5, "unused": 4}]
    assert "has 4 unused extra submissions" in organize.refusal("take-back-grant", "ada", 5)
    assert "took back extra submissions from the team ada: 1 for" in organize("take-back-grant", "ada", 1)
    assert participate("ada").json("quota")["extra"] == 3
    assert "3 for main" in form_on(console("console-team", team.pk), "Take back").send().text
    with pytest.raises(OverQuota):
        submit("ada")
    organize("grant", "ada", 1)
    assert participate("ada").json("quota")["extra"] == 1
    assert "greater than or equal to 1" in organize.refusal("grant", "ada", 0)


def test_a_failed_job_is_shown_and_retried(organize, submit, challenge):
    failed = change(submit("ada"), state="failed")
    assert "1 failed" in organize("status")
    assert [organize("retry"), organize("retry")] == ["olga retried 1 failed job.", "There is no failed job to retry."]
    organize("cancel", failed.submission_id, "--reason", "Too slow")
    assert organize("audit", "--action", "cancelled").endswith("of the team ada. Reason: Too slow.")
    assert organize("retry", failed.submission_id).endswith("is queued.")


def test_participants_form_a_team_and_pick(participate, command, submit, organize):
    sent = submit("ada", score=True).submission
    ada, bo = participate("ada"), participate("bo")
    ada("rename-team", "larks")
    assert bo.json("team")["team"] is None
    ada("drop-invitation", ada.json("invite", "bo")["invitations"][0]["id"])
    assert bo("accept", ada.json("invite", "bo")["invitations"][0]["id"]) == "Your team is larks: ada, bo."
    direct = Verbs(command, "bo")
    assert direct("pick", sent.pk) == f"Submission {sent.pk} is a final pick."
    assert not direct.json("pick", sent.pk, "--undo")["chosen_as_pick"]
    assert f"bo took back submission {sent.pk} as a final pick of the team larks." in organize("audit", "--who", "bo")
    direct("describe", sent.pk, "--method", "Margins")
    described = direct.json("describe", sent.pk, "--code-url", "a.example")
    assert (described["method"], described["code_url"]) == ("Margins", "https://a.example")
    assert direct.json("cancel", submit("ada").submission_id)["state"] == "cancelled"
    assert bo.json("leave-team")["members"] == ["bo"]


def test_users_words_stay_text_in_the_log(organize, console, submit):
    words = "<b>{actor}</b> \x1b[2J\nolga reinstated"
    organize("ban", submit("ada").submission.team.name, "--reason", words)
    assert f"olga banned the team ada. Reason: {escape(words)}." in console("console-audit").text
    assert organize("audit", "--action", "banned").endswith(r"Reason: <b>{actor}</b> \x1b[2J\nolga reinstated.")
    assert words in organize.json("audit", "--action", "banned")[0]["sentence"]


def test_every_action_has_a_sentence_also_those_of_earlier_releases(challenge, olga, submit):
    earlier = set()
    for file in Path(migrations.__file__).parent.glob("0*.py"):
        for step in import_module(f"{migrations.__name__}.{file.stem}").Migration.operations:
            fields = dict(getattr(step, "fields", [])) or {getattr(step, "name", ""): getattr(step, "field", None)}
            earlier |= {value for value, _ in getattr(fields.get("action"), "choices", None) or []}
    assert "banned" in earlier
    assert earlier <= set(Action.values)
    team = submit("ada").submission.team
    for action in Action:
        record(olga, challenge, action, "Entry 7", team=team, changes=[["quota.per_day", "", "4"]])
        said = str(challenge.events.latest("pk"))
        assert len(action) <= 32
        assert (said[:5], said[-1], "None" in said or "{" in said) == ("olga ", ".", False), said
