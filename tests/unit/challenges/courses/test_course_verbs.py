from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.site import change


@pytest.mark.any_database
def test_a_course_by_command_and_each_step_back(
    challenge, board, organize, command, console, submit, tmp_path, settings
):
    settings.SITE_URL = "https://joust.example"
    change(challenge, state="invitation")
    change(board.round, closes_at=timezone.now() + timedelta(days=1), zone="Europe/Paris")
    (roster := tmp_path / "class.csv").write_text("name;id;email\nAda;007;ada@\n;;\nBo;;\n", encoding="utf-16")
    refusal = organize.refusal("import-roster", roster)
    assert ("class.csv, line 2" in refusal, "class.csv, line 4" in refusal) == (True, True)
    roster.write_text("name;id;team\n=Ada;007;Red\nBo;008;\n")
    assert "nothing has changed: 2 added" in organize("import-roster", roster, "--dry-run")
    organize("take-back-import", organize.json("import-roster", roster)["number"])
    assert organize("links") == "No link is unused."
    assert "take-back-import" in organize("import-roster", roster)

    assert "olga invited cy@example.org." in organize("invite", "cy@example.org")
    organize("approve", "cy@example.org")
    assert {one["state"] for one in organize.json("admissions")} == {"invited"}
    organize("withdraw-invitation", "cy@example.org")
    organize("links", "--output", tmp_path / "links.csv")
    assert (tmp_path / "links.csv").read_bytes() == console("console-links").content
    old, _ = (one["link"] for one in organize.json("links"))
    assert "--yes" in organize.refusal("replace-link", "007")
    new = organize.json("replace-link", "007", "--yes")["link"]
    assert "does not work" in command("ada", "join", old).err
    assert "in the team Red" in command("ada", "join", new).out
    assert [one["state"] for one in organize.json("roster")["people"]] == ["joined", "not signed up", "withdrawn"]

    assert "must be a date" in organize.refusal("extend", "red", "--until", "soon")
    assert "until 1 Jan 2999, 23:59 (Europe/Paris)" in organize("extend", "red", "--until", "2999-01-01")
    assert "so already" in organize("extend", "red", "--until", "2999-01-01")
    assert "2999-01-01 22:59:59 UTC" in organize("extensions")
    submit("ada", score=True)
    organize("gradebook", "--output", tmp_path / "grades.csv")
    assert (tmp_path / "grades.csv").read_bytes() == console("console-export-gradebook").content
    assert "Private" in organize("gradebook", "--split", "private")
    organize("take-back-extension", "Red")
    assert organize.json("extensions") == []
