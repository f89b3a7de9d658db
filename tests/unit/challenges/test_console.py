import csv
import io
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils.html import escape

import datajoust
from datajoust.data.archives import pack
from datajoust_challenges.audit.models import Event
from datajoust_challenges.hosting.models import Challenge
from datajoust_challenges.jobs import workers
from datajoust_challenges.jobs.models import Worker
from datajoust_challenges.submissions.models import BaselineRun
from datajoust_challenges.upkeep import keep_up
from datajoust_worker.tasks import run_queued_here
from tests.support import editing, selection_folder
from tests.support.site import ago, change, confirmation_in, set_scores, worked, zipped

NEW = "/new-challenge/"


def test_an_upload_becomes_its_organizers_draft(console, olga, tmp_path):
    console.client.post(NEW, {"folder": zipped(selection_folder(tmp_path / "birds"))})
    challenge = Challenge.objects.get(name="birds")
    assert (challenge.state, list(challenge.organizers.all())) == ("draft", [olga])
    assert "already a challenge named birds" in console.client.post(NEW, {"folder": zipped(tmp_path / "birds")}).text
    assert "named birds, and not pets" in console("console-tracks", folder=zipped(tmp_path / "birds"), scope="all").text


def test_mistakes_are_shown_as_check_shows_them(console, tmp_path):
    with editing(folder := selection_folder(tmp_path / "birds")) as document:
        document["tracks"][0]["metrik"] = "f1"
    (folder / "data/first/dev.csv").unlink()
    page, problems = console.client.post(NEW, {"folder": zipped(folder)}).text, datajoust.check(folder)
    assert len(problems) == 2
    assert all(escape(one.message) in page and f"challenge.yaml, line {one.line}" in page for one in problems)
    assert Challenge.objects.count() == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"name: x", "not a zip"),
        (pack({"../challenge.yaml": b""}), "outside"),
        (pack({"a/challenge.yaml": b"", "b/challenge.yaml": b""}), "one challenge.yaml"),
        (pack({"a": b"", "a/b": b""}), "cannot be unpacked"),
    ],
    ids=range(4),
)
def test_an_unusable_zip_is_refused(console, content, words):
    assert words in console.client.post(NEW, {"folder": SimpleUploadedFile("a.zip", content)}).text


def test_an_upload_that_needs_confirming_is_not_asked_for_again(console, board, tmp_path):
    change(board.round, closes_at=ago(seconds=1), reveal_at=ago(seconds=1))
    asked = console.client.post(NEW, {"folder": zipped(selection_folder(tmp_path / "birds"))})
    kept = re.search(r'name="kept" value="([^"]+)"', asked.text)[1]
    assert "has not been uploaded" in console.client.post(NEW, {"kept": board.version.hidden[0]}).text
    assert (
        console.client.post(NEW, {"kept": kept, "confirmed": confirmation_in(asked)}).url
        == "/challenges/birds/console/"
    )


def test_only_an_organizer_may_send_more_than_a_submissions_worth(console, client, person):
    large = {"CONTENT_LENGTH": str(2**26)}
    client.force_login(person("ada"))
    for address in (NEW, reverse("console-tracks", args=["pets"])):
        assert client.get(address, **large).status_code == 413
        assert console.client.get(address, **large).status_code == 200


@pytest.mark.parametrize("benchmark", ["selection", "debugging", "acquisition"])
@pytest.mark.any_database
def test_a_template_exports_to_a_folder_that_uploads_unchanged(console, tmp_path, benchmark):
    client = console.client
    client.post(NEW, {"benchmark": benchmark, "name": "mine", "title": "Mine: é"})
    challenge = Challenge.objects.get(name="mine")
    settings = {
        "state": "unlisted",
        "title": "Mine",
        "team_size": 2,
        "zone": "Asia/Tokyo",
        "teams_lock_0": "2090-01-01",
    }
    client.post(reverse("console-settings", args=["mine"]), settings | {"email_domains": "@A.edu; b.org"})
    client.post(reverse("console-page", args=["mine", "terms"]), {"text": "Be fair.\r\n\r\nAlways."})
    rules = {"title": "One", "zone": "Europe/Paris", "opens_0": "2020-01-01", "closes_0": "2090-01-01", "per_day": 2}
    client.post(reverse("console-round", args=["mine", "round-1"]), rules | {"tracks": "main", "final_picks": 3})
    assert "being built" in client.get(reverse("console-export", args=["mine"])).text
    BaselineRun.objects.all().delete()  # They take far longer than the export.
    run_queued_here()
    content = b"".join(client.get(reverse("console-export", args=["mine"])).streaming_content)
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path)
    folder = datajoust.load(tmp_path / "mine")
    assert folder.track().version == challenge.tracks.get().latest.sha256
    assert (folder.spec.email_domains, folder.rounds[0].quota.per_day) == (["a.edu", "b.org"], 2)
    events = challenge.events.count()
    upload = {"folder": SimpleUploadedFile("a.zip", content), "scope": "all"}
    assert client.post(reverse("console-tracks", args=["mine"]), upload).status_code == 302
    assert challenge.events.count() == events


def test_a_tracks_settings_are_edited_and_checked_in_the_browser(board, submit, console):
    submit("ada")
    text = console("console-track", "main").context["form"]["text"].value()
    assert (
        "tracks[0].cap: this should be" in console("console-track", "main", text=text.replace("cap: 30", "cap: x")).text
    )
    assert "no file data/x.csv" in console("console-track", "main", text=text.replace("first/dev.csv", "x.csv")).text
    assert "Rescore it" in console("console-track", "main", text=text.replace("cap: 30", "cap: 20")).text
    assert Event.objects.latest("pk").changes == [["cap", "30", "20"]]


def test_a_setting_that_names_a_folder_is_a_mistake(console):
    console.client.post(NEW, {"benchmark": "acquisition", "name": "mine", "title": "Mine"})
    address = reverse("console-track", args=["mine", "main"])
    text = console.client.get(address).context["form"]["text"].value().replace("data/practice/summaries.json", "data")
    assert "no file data" in console.client.post(address, {"text": text}).text


def test_a_preview_shows_what_a_participant_sees(board, submit, console):
    private = f"{board.get_absolute_url()}?split=private"
    other = submit("ada", score=True).submission.get_absolute_url()
    for preview, status in {"on": 404, "off": 200}.items():
        console("console-preview", preview=preview)
        assert [console.client.get(address).status_code for address in (private, other)] == [status] * 2


def test_health_filters_logs_and_retry(board, submit, console):
    failed = change(submit("ada"), state="failed", attempts=3, log="Traceback: out of memory")
    submit("bob")
    workers.report_alive("box-1", {"scoring": 2})
    assert "box-1" in console("console").text
    Worker.objects.update(seen_at=ago(minutes=5))
    assert "No worker is running" in console("console").text
    for query, count in [({}, 2), ({"state": "failed"}, 1), ({"team": "BO", "track": "main"}, 1), ({"state": "x"}, 0)]:
        assert len(console("console-submissions", query=query).context["page"]) == count
    assert "out of memory" in console("console-submission", failed.submission_id).text
    console("console-submission", failed.submission_id, step="retry")
    assert worked(failed).state == "scored"
    assert "Only a failed or cancelled" in console("console-submission", failed.submission_id, step="retry").text


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\uff1d1", 'a;"=1', "a\n=1"])
def test_text_that_a_spreadsheet_would_run_stays_text(board, submit, console, text):
    submission = set_scores(submit("ada", score=True), public=-0.5, private=0.25).submission
    change(submission, method=text)
    change(submission.team, name=text)
    for route, key in {"console-export-submissions": "public_score", "console-export-standings": "score"}.items():
        row = next(csv.DictReader(io.StringIO(console(route, "csv").content.decode("utf-8-sig"))))
        assert (row["team"].replace("'", ""), row[key]) == (text, "-0.5")
        assert not re.search(r'(^|[;\t\n])[ "]*[=+@\uff1d-]', row["team"] + ";" + row["method"])
        assert console(route, "json").json()[0]["team"] == text
    assert console("console-export-submissions", "json").json()[0]["private_score"] == 0.25


def test_the_audit_log_says_who_changed_what_and_takes_no_edits(challenge, console, olga):
    console("console-settings", state="unlisted", title="pets", summary="A summary.", team_size=5, zone="UTC")
    event = Event.objects.latest("pk")
    assert (event.actor, event.changes) == (olga, [["state", "public", "unlisted"]])
    assert list(console("console-audit", query={"who": "OLGA"}).context["page"]) == [event]
    for edit in (event.save, event.delete, Event.objects.all().delete, lambda: challenge.events.update(subject="")):
        with pytest.raises(TypeError, match="append-only"):
            edit()


def test_mail_goes_to_each_participant_alone_and_holds_no_private_score(board, submit, console, with_mail, mailoutbox):
    for name in ("ada", "bob", "cy"):
        with_mail(name, verified=name != "cy")
        evaluation = submit(name, score=True)
        private = evaluation.scores.get(split="private")
        change(private, result=private.result | {"score": 0.4321})
    change(evaluation.submission.team.challenge, title="Pets\nBcc: eve@example.org")
    change(submit("ada", repeat=True).submission, notify=True)
    assert "2 e-mails queued" in console("console-announcements", title="News", text="Hello", by_mail="on").text
    for _ in range(2):
        keep_up()
        run_queued_here()
    assert [mail.recipients() for mail in mailoutbox] == [["ada@example.org"], ["bob@example.org"], ["ada@example.org"]]
    assert "on the public split: 0." in mailoutbox[-1].body
    assert not [mail for mail in mailoutbox if "4321" in mail.body or "\n" in mail.subject]
    assert not board.round.challenge.announcements.exists()


def test_tabs_of_a_group_share_one_place(console):
    def links(route, label):
        row = console(route).text.partition(f'aria-label="{label}">')[2].partition("</nav>")[0]
        return {title: bool(current) for current, title in re.findall(r'( aria-current="\w+")?>([^<]+)</a>', row)}

    tabs = links("console-webhooks", "Console")
    assert ([title for title in tabs if tabs[title]], "Webhooks" in tabs) == (["Operations"], False)
    assert links("console-webhooks", "Operations") == {"Audit log": False, "Workers": False, "Webhooks": True}
    assert links("console-rounds", "Operations") == {}
