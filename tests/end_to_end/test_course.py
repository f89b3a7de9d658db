import csv
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support import id_list
from tests.support.deployments import embedded_only, output_of, wait_for

pytestmark = pytest.mark.thorough
QUICK_HASHES = """from django.conf import global_settings
global_settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
"""


@pytest.fixture
def serve_options(deployment, tmp_path):
    """Sixty real password hashes would take longer than all the rest. The rate limits are the default ones."""
    (patches := tmp_path / "patches").mkdir()
    (patches / "sitecustomize.py").write_text(QUICK_HASHES)
    deployment.add_to_path(patches)
    return []


def downloaded(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


@embedded_only
def test_a_class_of_sixty_from_roster_to_gradebook_without_mail(site, deployment, browser, folder, cli, tmp_path):
    """In twenty teams of three. The first has an extension, the last sends nothing, and one never signs up."""
    visitor, teacher, student = deployment.visitor(site).sign_up("teacher"), browser(site), browser(site)
    teacher.context.add_cookies([{"name": "sessionid", "value": visitor.cookies["sessionid"], "url": site.url}])
    site.be("olga")
    output_of(cli("publish", folder))
    output_of(cli("organize", "pets", "add-organizer", "teacher", "--yes"))
    output_of(cli("organize", "pets", "set", "--state", "invitation"))
    lines = ["Data-centric ML, spring;;;;", "First name;Last name;ID number;Email address;Team"]
    lines += [f"Zoë;Student {n};{n:05};s{n}@uni.example;Team {n // 3}" for n in range(60)]
    (roster := tmp_path / "class.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")

    teacher.goto("/challenges/pets/console/roster/")
    teacher.get_by_label("Roster, as CSV").set_input_files(roster)
    teacher.get_by_role("button", name="Preview", exact=True).click()
    expect(teacher.locator("tbody tr")).to_have_count(60)
    teacher.get_by_role("button", name="Import").click()
    expect(teacher.get_by_text("0 of 60 have joined")).to_be_visible()
    links = [row["link"] for row in downloaded(teacher, "Download the links")]

    student.goto(links[0])
    student.get_by_role("link", name="Create an account").click()
    student.get_by_label("Username").fill("s0")
    for field in ("password1", "password2"):
        student.locator(f"[name={field}]").fill("horse-battery")
    student.get_by_role("button", name="Create account").click()
    student.get_by_role("button", name="Accept the invitation").click()
    expect(student.get_by_text("You are taking part.")).to_be_visible()
    visitor.follow_redirects = False
    for number, link in enumerate(links[1:-1], 1):  # all from one address, as on a campus
        visitor.cookies.clear()
        visitor.sign_up(f"s{number}")
        assert visitor.post(link, data={"csrfmiddlewaretoken": visitor.cookies["csrftoken"]}).status_code == 302
        if number % 3 == 0 and number < 57:
            visitor.upload("pets", id_list(range(2 + number // 3)))

    output_of(cli("organize", "pets", "close", "round-1", "--yes"))
    teacher.get_by_role("link", name="Extensions").click()
    teacher.get_by_label("Team").select_option(label="Team 0")
    teacher.get_by_label("Until: date").fill(f"{datetime.now(UTC) + timedelta(days=2):%Y-%m-%d}")
    teacher.get_by_role("button", name="Extend").click()
    teacher.get_by_label("I understand").check()
    teacher.get_by_role("button", name="Extend").click()
    expect(teacher.get_by_text("The extension is given.")).to_be_visible()
    assert "extension is still running" in cli("organize", "pets", "reveal", "round-1", "--yes").err
    late = visitor.send_form("/challenges/pets/submit/", files={"upload": ("entry", id_list(range(9)))})
    assert "has closed" in late.text
    student.goto("/challenges/pets/submit/")
    expect(student.get_by_text("Your team has until")).to_be_visible()
    entry = {"name": "entry.csv", "mimeType": "text/csv", "buffer": id_list(range(30))}
    student.locator("input[type=file]").set_input_files(entry)
    student.get_by_role("button", name="Upload and score").click()
    expect(student.locator("#score")).to_be_visible()
    teacher.get_by_role("link", name="Take back").click()
    teacher.get_by_role("button", name="Take it back").click()
    expect(teacher.get_by_text("ended the extension")).to_be_visible()
    output_of(cli("organize", "pets", "reveal", "round-1", "--yes"))

    def final_board():
        rows = visitor.get("/challenges/pets/rounds/round-1/main/leaderboard.json?split=private").json()
        teams = {row["team"]: row for row in rows if not row["baseline"]}
        return teams if len(teams) == 19 else None

    board = wait_for(final_board)
    teacher.get_by_role("link", name="Gradebook").click()
    grades = downloaded(teacher, "Download the gradebook")
    assert [(row["name"], row["id"]) for row in grades] == [(f"Zoë Student {n}", f"{n:05}") for n in range(60)]
    assert [row["status"] for row in grades] == ["ranked"] * 57 + ["sent nothing"] * 2 + ["not signed up"]
    for number, row in enumerate(grades[:57]):
        shown = board[f"Team {number // 3}"]
        figures = [float(row[name]) for name in ("rank", "score", "interval_low", "interval_high")]
        assert figures == [shown["rank"], shown["score"], *shown["interval"]]
        assert (int(row["minutes_late"]) > 0, bool(row["extended_to"])) == (number < 3, number < 3)
    assert visitor.get("/challenges/pets/console/gradebook.csv").status_code == 403
