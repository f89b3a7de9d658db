"""An organizer's slips, made and undone in the console, on PostgreSQL, Redis and S3."""

from copy import deepcopy

import pytest
from playwright.sync_api import expect

import datajoust
from datajoust.data.submission import Submission
from tests.end_to_end.test_competition import follow, press, press_and_confirm, upload_folder
from tests.support import editing, id_list
from tests.support.deployments import mainly, wait_for

pytestmark = pytest.mark.thorough


def saying(page, text):
    expect(page.locator("body")).to_contain_text(text)  # Unlike `get_by_text`, this minds letter case.


@mainly("production", "embedded")
def test_each_slip_is_undone_and_leaves_the_board_as_it_was(site, deployment, browser, folder):
    page = browser(site)
    questions = []
    page.on("dialog", lambda question: (questions.append(question.message), question.accept()))
    session = deployment.visitor(site).sign_up("judge").cookies["sessionid"]
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
    with datajoust.Client(site.url, site.tokens["olga"]) as olga, datajoust.Client(site.url, site.tokens["ada"]) as ada:
        with editing(folder) as document:
            document["rounds"][0]["opens"] = "2020-01-01T00:00Z"
        olga.publish(folder)
        olga.organizing("pets").add_organizer("judge")
        past_deadline(page)
        ada.wait(ada.submit("pets", Submission("a.csv", id_list(range(12)))).id)

        def board(round_name="round-1"):
            return olga.leaderboard("pets", round=round_name, track="main")

        def is_idle():
            counts = olga.organizing("pets").status().evaluations
            return len(board()) > len(datajoust.load(folder).track().baselines.methods) and not counts["queued"]

        wait_for(is_idle)
        before = board()
        for slip in (wrong_name, early_close, wrong_data, zip_over_edits, wrong_track, wrong_grant, wrong_announcement):
            page.goto("/challenges/pets/console/")
            slip(page, folder)
            wait_for(lambda: board() == before)
        wrong_consensus(page, lambda: [row for row in board("round-2") if row.team.startswith("consensus")])
        accidental_draft(page, olga, folder)
        assert (board(), [one.name for one in olga.challenges()]) == (before, ["pets"])
    change_terms(page)
    assert [one.split("?")[0] for one in questions] == [
        "Remove this announcement",
        "Take the consensus back",
        "Replace the terms",
    ]
    page.goto("/challenges/pets/console/audit/?who=judge")
    for sentence in (
        "judge renamed the challenge from pest to pets.",
        'judge reopened the round "Round 1"',
        "judge discarded version",
        "judge retired the track spare.",
        'judge removed the round "Round 2".',
        "judge rolled the track main back from version",
        "judge took back extra submissions from the team ada: 50 for main, Round 1.",
        'judge replaced the announcement "Deadline": text from "Friday" to "Monday".',
        "judge took back the consensus of main, Round 1, and its baseline in Round 2.",
    ):
        saying(page, sentence)


def wrong_name(page, folder):
    for name in ("pest", "pets"):
        follow(page, "Settings", "Rename")
        page.get_by_label("New name").fill(name)
        press(page, "Rename")
        page.goto("/challenges/pets/console/")
        expect(page).to_have_url(f"/challenges/{name}/console/")
    for step, send in {"Archive": press_and_confirm, "Unarchive": press}.items():
        follow(page, "Settings", step)
        send(page, step)
        saying(page, f"The challenge is {step.lower()}d.")


def early_close(page, folder):
    follow(page, "Rounds", "Close now")
    press_and_confirm(page, "Close now")
    reopen(page)


def reopen(page):
    follow(page, "Reopen")
    press_and_confirm(page, "Reopen")
    saying(page, "Round 1 is open again.")


def past_deadline(page):
    """Only a round without submissions can be given one."""
    page.goto("/challenges/pets/console/rounds/")
    follow(page, "Edit")
    page.get_by_label("Closes: date").fill("2020-02-01")
    press_and_confirm(page, "Save round")
    reopen(page)


def update_tracks(page, folder):
    follow(page, "Tracks")
    upload_folder(page, folder)
    press_and_confirm(page, "Check and update")
    saying(page, "The challenge is updated.")


def upload_wrong_labels(page, folder):
    right = (file := folder / "data/first/public.csv").read_text()
    header, *rows = (line.split(",") for line in right.splitlines())
    wrong = [header, *([row[0], other[1]] for row, other in zip(rows, reversed(rows), strict=True))]
    file.write_text("\n".join(map(",".join, wrong)))
    update_tracks(page, folder)
    file.write_text(right)


def wrong_data(page, folder):
    """Noticed at once, and then only after it has reached the board."""
    upload_wrong_labels(page, folder)
    follow(page, "Versions", "Discard")
    press(page, "Discard")
    saying(page, "is discarded.")
    upload_wrong_labels(page, folder)
    follow(page, "Rescore")
    press(page, "Start rescoring")
    press(page, "Switch the board")
    saying(page, "now shows version")
    follow(page, "Tracks", "Versions", "Roll back to it")
    press_and_confirm(page, "Roll back")
    saying(page, "main is back on version")


def wrong_track(page, folder):
    with editing(folder) as document:
        document["tracks"].append(deepcopy(document["tracks"][0]) | {"name": "spare"})
    update_tracks(page, folder)
    page.get_by_role("region", name="spare").get_by_role("link", name="Retire").click()
    press(page, "Retire")
    saying(page, "spare is retired.")


def zip_over_edits(page, folder):
    follow(page, "Settings")
    page.get_by_label("Title").fill("Edited in the browser")
    press(page, "Save settings")
    with editing(folder) as document:
        document["summary"] = "Edited in the folder"
    follow(page, "Tracks")
    upload_folder(page, folder)
    page.get_by_label("Everything").check()
    press(page, "Check and update")
    expect(page.locator(".confirm")).to_contain_text("Edited in the browser")
    follow(page, "Settings")
    expect(page.get_by_label("Title")).to_have_value("Edited in the browser")


def wrong_grant(page, folder):
    follow(page, "People", "ada")
    page.get_by_label("Extra submissions").fill("50")
    press(page, "Grant")
    press(page, "Take back")
    saying(page, "The grant is taken back.")
    expect(page.get_by_role("button", name="Take back")).to_have_count(0)


def wrong_announcement(page, folder):
    follow(page, "Announce")
    page.get_by_label("Title").fill("Deadline")
    page.get_by_label("Text").fill("Friday")
    press(page, "Send")
    follow(page, "Edit")
    page.get_by_label("Text").fill("Monday")
    press(page, "Replace it")
    press(page, "Remove")
    saying(page, "Nothing yet.")


def accidental_draft(page, olga, folder):
    with editing(folder) as document:
        document["name"] = "oops"
    olga.publish(folder, state="draft", confirmed=olga.plan(folder, state="draft").confirmation)
    olga.organizing("oops").add_organizer("judge")
    page.goto("/challenges/oops/console/settings/")
    follow(page, "Delete")
    press_and_confirm(page, "Delete")
    saying(page, "oops is deleted.")


def wrong_consensus(page, baselines):
    follow(page, "Rounds", "Close now")
    press_and_confirm(page, "Close now")
    follow(page, "Harvest")
    press(page, "Make the consensus")
    press(page, "Start the next round")
    wait_for(baselines)
    follow(page, "Harvest")
    press(page, "Take the consensus back")
    saying(page, "The consensus is taken back.")
    wait_for(lambda: baselines() == [])
    follow(page, "Rounds", "Remove")
    press_and_confirm(page, "Remove now")
    saying(page, "Round 2 is removed.")


def change_terms(page):
    page.goto("/challenges/pets/console/pages/terms/")
    page.get_by_label("Markdown").fill("Be fair.")
    press(page, "Preview")
    expect(page.get_by_role("region", name="Preview")).to_contain_text("Be fair.")
    press(page, "Save page")
    saying(page, "The page is saved.")
