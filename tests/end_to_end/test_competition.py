"""A prize competition from the upload of its folder to the last reveal, in the browser alone."""

import re
import shutil
from datetime import UTC, datetime

import numpy as np
import pytest
from playwright.sync_api import expect

import datajoust
from datajoust.data.rows import write_rows
from datajoust.data.submission import Submission
from tests.support import blobs, editing, id_list, selection_folder
from tests.support.deployments import mainly

pytestmark = pytest.mark.slow
ENTRIES = {"ada": [range(30), range(4)], "cy": [range(40, 52)]}


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).first.click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def upload_folder(page, folder):
    page.get_by_label("Challenge folder").set_input_files(
        shutil.make_archive(folder, "zip", folder.parent, folder.name)
    )


def join(page, name):
    page.goto("/challenges/pets/")
    follow(page, "Join the challenge", "Create an account")
    page.get_by_label("Username").fill(name)
    for label in ("Password", "Password (again)"):
        page.get_by_label(label, exact=True).fill("horse-battery")
    press(page, "Create account")
    page.get_by_label("I accept these terms").check()
    press(page, "Join the challenge")


def send(page, rows):
    follow(page, "Submit")
    page.get_by_label("Your submission").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": id_list(rows)}
    )
    press(page, "Upload and score")


def offline(folder, rows, split="public"):
    return f"{datajoust.load(folder).track().evaluate(Submission('a.csv', id_list(rows)), split).score:.4f}"


def row_of(page, team):
    return page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=re.compile(rf"^{team}\b")))


def renew_private_split(folder):
    vectors, labels = blobs(np.random.default_rng(2), 70, 3)
    np.save(folder / "data/first/private.npy", vectors)
    write_rows(
        folder / "data/first/private.csv", [f"new-{n}" for n in range(70)], [["cat", "dog", "owl"][n] for n in labels]
    )


def press_and_confirm(page, button):
    press(page, button)
    page.get_by_label("I understand").check()
    press(page, button)


def end_round(olga, title):
    olga.goto("/challenges/pets/console/rounds/")
    for step in ("Close now", "Reveal now"):
        olga.get_by_role("region", name=title).get_by_role("link", name=step).click()
        press_and_confirm(olga, step)


@mainly("production", "embedded")
def test_two_rounds_two_teams_and_a_rescoring(deployment, browser, tmp_path):
    with editing(folder := selection_folder(tmp_path / "pets")) as document:
        document["rounds"][0]["opens"] = "2020-01-01T00:00Z"
    password = deployment.run("adduser", "olga", "--organizer").split()[-1]
    site = deployment.start("serve", "--port", "0")
    olga, bob, cy = (browser(site) for _ in range(3))
    ada = browser(site, timezone_id="Asia/Tokyo", locale="en-GB")

    olga.goto("/accounts/login/")
    olga.get_by_label("Login").fill("olga")
    olga.get_by_label("Password").fill(password)
    press(olga, "Sign in")
    follow(olga, "New challenge")
    upload_folder(olga, folder)
    press(olga, "Check and create")
    expect(olga.get_by_text("Alive")).to_be_visible()
    follow(olga, "Pages", "Terms")
    olga.get_by_label("Markdown").fill("One account each.")
    press(olga, "Save page")
    follow(olga, "Rounds", "Edit")
    olga.get_by_label("Closes: date").fill("2090-06-01")
    olga.get_by_label("Submissions in the round").fill("2")
    press(olga, "Save round")
    follow(olga, "Settings")
    olga.get_by_label("Public").check()
    press(olga, "Save settings")

    for page, name in ((ada, "ada"), (bob, "bob"), (cy, "cy")):
        join(page, name)
    expect(ada.locator(".banner")).to_contain_text(
        re.compile(r"2 Jun 2090, 08:59 .*\(in \d+\sd .*end of 1 June in UTC")
    )
    follow(ada, "My team")
    ada.get_by_label("Invite by username").fill("bob")
    press(ada, "Invite")
    follow(bob, "My team")
    press(bob, "Accept")
    for page, rows in ((ada, ENTRIES["ada"][0]), (bob, ENTRIES["ada"][1]), (cy, ENTRIES["cy"][0])):
        send(page, rows)
        expect(page.locator("#score")).to_have_text(offline(folder, rows))
    press(bob, "Pick")
    send(ada, range(9))
    expect(ada.get_by_role("alert")).to_contain_text("has used its 2 submissions")

    old = offline(folder, ENTRIES["cy"][0])
    with editing(folder) as document:
        document["tracks"][0]["model"] = "knn"
    new = offline(folder, ENTRIES["cy"][0])
    assert new != old
    follow(olga, "Tracks")
    upload_folder(olga, folder)
    press_and_confirm(olga, "Check and update")
    follow(olga, "Rescore")
    press(olga, "Start rescoring")
    expect(row_of(olga, "cy")).to_contain_text(new)
    follow(cy, "Leaderboard")
    expect(row_of(cy, "cy")).to_contain_text(old)
    press(olga, "Switch the board")
    expect(row_of(cy, "cy")).to_contain_text(new)

    final = {"ada": offline(folder, ENTRIES["ada"][1], "private"), "cy": offline(folder, ENTRIES["cy"][0], "private")}
    end_round(olga, "Round 1")
    follow(cy, "Leaderboard")
    for team, score in final.items():
        expect(row_of(cy, team)).to_contain_text(score)
    expect(row_of(cy, "ada")).to_contain_text("▼")
    row_of(cy, "cy").get_by_role("link", name="cy", exact=True).click()
    expect(cy.locator("dt:has(+ #score)")).to_contain_text("private split")
    expect(cy.locator("#score")).to_have_text(final["cy"])
    cy.go_back()

    renew_private_split(folder)
    follow(olga, "Tracks")
    upload_folder(olga, folder)
    press_and_confirm(olga, "Check and update")
    follow(olga, "Rounds", "New round")
    moment = datetime.now(UTC)
    olga.get_by_label("Opens: date").fill(f"{moment:%Y-%m-%d}")
    olga.get_by_label("Opens: time").fill(f"{moment:%H:%M}")
    olga.get_by_label("Enter each team's final picks").check()
    press(olga, "Save round")
    follow(cy, "Overview", "Leaderboard")
    expect(row_of(cy, "ada")).to_contain_text(offline(folder, ENTRIES["ada"][1]))
    send(ada, ENTRIES["ada"][0])
    expect(ada.locator("#score")).to_have_text(offline(folder, ENTRIES["ada"][0]))
    end_round(olga, "Round 2")
    follow(cy, "Leaderboard")
    expect(row_of(cy, "ada")).to_contain_text(offline(folder, ENTRIES["ada"][0], "private"))
    follow(cy, "Round 1")
    expect(row_of(cy, "ada")).to_contain_text(final["ada"])
    follow(olga, "Operations", "Audit log")
    expect(olga.locator(".events")).to_contain_text("olga switched main, Round 1 from version")
