import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from datajoust import InvalidChallenge
from datajoust.data.text import decode_export
from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.teams import members, rosters
from datajoust_challenges.teams.invitations import invite, invitees
from datajoust_challenges.teams.roster_files import read_roster
from tests.support.pages import form_on, stored_rows
from tests.support.site import change, confirming

ADA = {"name": "Ada Lovelace", "student_id": "007", "email": "ada@uni.edu"}
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (501)
,,,,,Manual Posting
    Points Possible,,,,,10.00
"Lovelace, Ada",8811,007,ada@uni.edu,CS 1,9.00
"Student, Test",8899,,0f3a,CS 1,
"""
BLACKBOARD = """"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Last Access"\r
"Lovelace"\t"Ada"\t"alove"\t"007"\t""\r
"Olga_PreviewUser"\t"Olga"\t"olga_previewuser"\t""\t""\r
"""
EXPORTS = {
    "canvas": (CANVAS.encode(), ADA | {"name": "Lovelace, Ada"}),
    "blackboard": (BLACKBOARD.encode("utf-16"), {"name": "Ada Lovelace", "student_id": "007"}),
    "moodle": (
        b'\xef\xbb\xbf"First name",Surname,"ID number","Email address",Groups\nAda,Lovelace,007,ada@uni.edu,Red\n',
        ADA | {"roster_team": "Red"},
    ),
    "spreadsheet": (
        b"Class list;;\r\nSpring;;\r\n;;\r\nSTUDENT ID;Full name;E-Mail\r\n007; Ada  Lovelace;Ada@Uni.edu\r\n;;\r\n",
        ADA,
    ),
    "guarded zeros": (b'id,name,email\n"=""007""",Ada Lovelace,mailto:ada@uni.edu\n', ADA),
    "name as the last name": (b"Vorname;Name;Matrikelnummer;E-Mail\nAda;Lovelace;007;ada@uni.edu\n", ADA),
    "addresses alone": (b"email\nada@uni.edu\n", {"email": "ada@uni.edu"}),
    "a name that looks missing": (b"first name,last name,id\nLi,Na,7.0\n", {"name": "Li Na", "student_id": "7"}),
}


@pytest.mark.any_database
@pytest.mark.parametrize(("content", "expected"), EXPORTS.values(), ids=EXPORTS)
def test_a_roster_is_read_as_it_was_exported(content, expected):
    roster = read_roster(decode_export(content))
    assert (list(roster.people.values()), roster.faults) == ([expected], [])


def test_every_bad_line_is_named_at_once_and_nothing_is_imported(challenge, enrol, listed):
    change(challenge, team_size=1)
    lines = ["Ada,007,ada@uni.edu,Red", "Bo,2,bo@,", "Cy,,,", "Dee,7,,", "Eve,5,ADA@uni.edu,", "Fay,1.2E+11,,"]
    lines += ["Gil, Jr.,8,gil@uni.edu,Blue", "Hal,9,,red", f"Ian,10,,{'x' * 61}", ",Total: 9,,"]
    with pytest.raises(InvalidChallenge) as refusal:
        enrol(*lines)
    rules = ["email", "no-id", "repeated", "repeated", "rounded-id", "columns", "team-size", "team", "no-name"]
    assert [(one.line, one.rule) for one in refusal.value.problems] == list(enumerate(rules, 3))
    assert listed() == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,grade\nAda,1\n", "no line names a column"),
        (b"name,id\n", "nobody under the header"),
        (b"name,id\nZo\xeb,1\n", "not UTF-8"),
        (b"id\n" + b"\n".join(b"%d" % number for number in range(2001)), "at most 2,000"),
    ],
    ids=["header", "empty", "encoding", "size"],
)
def test_a_file_that_is_no_roster_is_refused_with_its_cause(console, content, cause):
    page = console("console-roster", file=SimpleUploadedFile("class.csv", content))
    assert (page.status_code, cause in page.text) == (400, True)


def test_the_preview_changes_nothing_and_a_second_import_neither(console, listed):
    def preview():
        return console("console-roster", file=SimpleUploadedFile("class.csv", CANVAS.encode()))

    before, page = stored_rows(), preview()
    assert (stored_rows() == before, "Lovelace, Ada" in page.text, "line 2, 3, 5" in page.text) == (True,) * 3
    assert "1 added" in form_on(page, "Import").send().text
    assert listed()["007"].email == "ada@uni.edu"
    assert "0 added, 0 updated, 0 removed, 1 unchanged" in preview().text


def test_an_outdated_preview_is_shown_again_in_place_of_importing(console, enrol, listed):
    enrol("Ada,1,,")
    page = console("console-roster", file=SimpleUploadedFile("class.csv", b"name,id\nAda,1\nBo,2\n"), replace="on")
    enrol("Cy,3,,")
    before, page = stored_rows(), form_on(page, "Import").send()
    assert (stored_rows() == before, "has changed since" in page.text, "1 removed" in page.text) == (True,) * 3
    form_on(page, "Import").send()
    assert list(listed()) == ["1", "2"]


def test_imports_update_and_remove_and_are_taken_back_in_turn(challenge, olga, enrol, listed):
    first = enrol("Ada,007,,", "Bo,2,bo@uni.edu,", "Cy,3,,")
    before = listed()
    assert "kept on the roster: Bo, Cy" in enrol("Ada,7,,").notes[0]
    second = enrol("Ada L.,7,ada@uni.edu,Red", "Bo,22,bo@uni.edu,", "Dee,4,,", replace=True)
    assert second.summary == "1 added, 2 updated, 1 removed, 0 unchanged"
    assert (list(listed()), listed()["007"].link) == (["007", "22", "4"], before["007"].link)
    with pytest.raises(NotAccepted, match="later import"):
        rosters.take_back_import(olga, challenge, first.number)
    rosters.take_back_import(olga, challenge, second.number)
    assert listed() == before
    with pytest.raises(NotAccepted, match="taken back already"):
        rosters.take_back_import(olga, challenge, second.number)
    rosters.take_back_import(olga, challenge, first.number)
    assert listed() == {}


def test_taking_back_warns_of_those_who_have_joined(challenge, olga, enrol, listed, accept):
    number = enrol("Ada,1,,").number
    accept("ada", listed()["1"].link)
    with pytest.raises(NeedsConfirmation, match="stay in the challenge: ada"):
        rosters.take_back_import(olga, challenge, number)


def test_only_new_addresses_are_written_to(challenge, enrol, with_mail, listed):
    enrol("Ada,1,wrong@uni.edu,", "Bo,2,bo@uni.edu,", dry_run=True)
    enrol("Ada,1,wrong@uni.edu,", "Bo,2,bo@uni.edu,")
    wrong = listed()["1"].link
    enrol("Ada,1,ada@uni.edu,", "Bo,2,bo@uni.edu,")
    assert [one.address for one in challenge.letters.order_by("pk")] == ["wrong@uni.edu", "bo@uni.edu", "ada@uni.edu"]
    assert listed()["1"].link != wrong


def test_people_join_the_roster_s_team_whatever_it_is_called_by_then(challenge, enrol, listed, accept, person):
    enrol("Ada,1,,Red", "Bo,2,,RED", "Cy,3,,")
    links = {key: one.link for key, one in listed().items()}
    accept("ada", links["1"])
    members.rename(person("ada"), challenge, "Rubies")
    accept("cy", links["3"])
    accept("bo", links["2"])
    assert [one.team for one in listed().values()] == ["Rubies", "Rubies", "cy"]
    members.leave(person("bo"), challenge)
    assert listed()["2"].team == "bo"


def test_no_other_team_gets_the_name_of_a_roster_s_team(challenge, enrol, listed, accept, person):
    enrol("Ada,1,,Red", "Cy,3,,")
    accept("red", listed()["3"].link)
    with pytest.raises(NotAccepted, match="kept for a team"):
        members.rename(person("red"), challenge, "RED")
    accept("ada", listed()["1"].link)
    members.rename(person("ada"), challenge, "Rubies")
    members.rename(person("ada"), challenge, "Red")
    assert [one.team for one in listed().values()] == ["Red", "red 2"]


@pytest.mark.parametrize("way", ["replaced", "taken back"])
def test_someone_who_has_joined_gets_their_row_back(challenge, olga, enrol, listed, accept, submit, way):
    enrol("Cy,3,,")
    number = enrol("Ada,1,,Red", "Bo,2,,").number
    accept("ada", listed()["1"].link)
    submit("ada")
    before = listed()["1"]
    if way == "replaced":
        enrol("Cy,3,,", replace=True)
    else:
        confirming(rosters.take_back_import, olga, challenge, number)
    assert {key: one.on_roster for key, one in listed().items()} == {"3": True, "1": False}
    assert enrol("Ada,1,,Red").summary.startswith("1 added")
    assert listed()["1"] == before


def test_a_newcomer_gets_no_place_that_someone_still_holds(challenge, olga, enrol, listed, accept, submit, person):
    change(challenge, team_size=2)
    enrol("Ada,1,,Owls", "Bo,2,,Owls")
    accept("ada", listed()["1"].link), accept("bo", listed()["2"].link)
    team = submit("ada").submission.team
    with pytest.raises(NotAccepted, match="Owls has no room, because it still holds bo"):
        enrol("Ada,1,,Owls", "Cy,3,,Owls", replace=True)
    members.remove_member(olga, team, person("bo"))
    enrol("Ada,1,,Owls", "Cy,3,,Owls", replace=True)
    accept("cy", listed()["3"].link)
    assert listed()["3"].team == "Owls"


def test_taking_back_a_removal_finds_an_address_that_was_invited_since(challenge, olga, enrol, listed, accept):
    enrol("Gus,7,gus@uni.edu,")
    number = enrol("Ada,1,,", replace=True).number
    invite(olga, challenge, ["gus@uni.edu"])
    accept("gus", listed()["gus@uni.edu"].link)
    rosters.take_back_import(olga, challenge, number)
    assert [(one.name, one.id, one.username) for one in invitees(challenge)] == [("Gus", "7", "gus")]


def test_an_id_of_another_kind_stands_in_only_for_a_missing_address():
    lines = ["Student,ID,SIS User ID,SIS Login ID", "Li,900,006,li@uni.edu", "Al,6,,al@guest.org", "Bo,7,,bo"]
    people = read_roster("\n".join(lines)).people.values()
    assert [one.get("student_id") for one in people] == ["006", None, "7"]
    assert read_roster("\n".join(lines[::2])).people[2]["student_id"] == "6"


def test_someone_else_with_the_same_id_does_not_take_over_an_account(challenge, enrol, listed, accept):
    enrol("Li Lei,6,li@uni.edu,")
    accept("li", listed()["6"].link)
    with pytest.raises(InvalidChallenge, match=r"Li Lei.* has this id"):
        enrol("Al Guest,6,al@guest.org,")
    assert enrol("Al Guest,6,,", replace=True).summary == "1 added, 0 updated, 1 removed, 0 unchanged"
    assert [(one.name, one.username, one.on_roster) for one in invitees(challenge)] == [
        ("Al Guest", "", True),
        ("Li Lei", "li", False),
    ]
    assert enrol("Guest Al,6,al@guest.org,").summary.startswith("0 added, 1 updated")
    assert enrol("A. G.,6,al@guest.org,").summary.startswith("0 added, 1 updated")


def test_importing_without_teams_clears_only_what_came_from_that_column(enrol, listed):
    enrol("Ada,1,,Lab A", "Bo,2,,Rubies")
    enrol("Ada,1,,Lab A", "Bo,2,,Lab A", "Cy,3,,Lab B", with_teams=False)
    assert [one.roster_team for one in listed().values()] == ["", "Rubies", ""]


def test_a_later_import_moves_those_who_have_sent_nothing(challenge, olga, enrol, listed, accept, submit, organize):
    enrol("Ada,1,,", "Bo,2,,", "Cy,3,,")
    for name, one in zip(("ada", "bo", "cy"), listed().values(), strict=True):
        accept(name, one.link)
    submit("cy")
    done = enrol("Ada,1,,Red", "Bo,2,,Red", "Cy,3,,Red")
    assert ([one.team for one in listed().values()], done.notes[0][-4:]) == (["Red", "Red", "cy"], " cy.")
    rosters.take_back_import(olga, challenge, done.number)
    assert [one.team for one in listed().values()] == ["ada", "bo", "cy"]
    assert [one["name"] for one in organize.json("teams")] == ["ada", "bo", "cy"]


def test_a_participant_sees_nothing_of_the_roster(challenge, enrol, listed, accept, client):
    enrol("Ada Lovelace,90210,ada@uni.edu,")
    pages = [client.get(link := listed()["90210"].link), joined := accept("ada", link)]
    pages += [joined.client.get(challenge.get_absolute_url() + tab) for tab in ("team/", "leaderboard/", "submit/")]
    assert not any(word in page.text for page in pages for word in ("Lovelace", "90210", "ada@uni.edu"))
