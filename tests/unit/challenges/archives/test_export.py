import io
import json
import re
import zipfile
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.auth import get_user_model
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from datajoust.data.archives import pack
from datajoust_challenges.api.models import Token
from datajoust_challenges.archives.models import Import
from datajoust_challenges.archives.moving import reading
from datajoust_challenges.archives.moving.manifest import fields_of
from datajoust_challenges.archives.moving.tables import left_out, tables
from datajoust_challenges.base.blobs import read_blob, store_bytes
from datajoust_challenges.base.rules import NeedsConfirmation, NotAccepted
from datajoust_challenges.console.gradebook import gradebook
from datajoust_challenges.containers.models import RegistryLogin
from datajoust_challenges.harvest.models import Consensus
from datajoust_challenges.hosting import lifecycle
from datajoust_challenges.hosting.builds import Build
from datajoust_challenges.hosting.folders import publish_folder
from datajoust_challenges.hosting.models import Challenge, SpentFile
from datajoust_challenges.submissions.models import Submission
from datajoust_challenges.submissions.services import rescores
from datajoust_challenges.teams import invitations, rosters
from datajoust_challenges.teams.viewer import Viewer
from datajoust_worker.tasks import run_queued_here
from tests.support import editing
from tests.support.archives import bundle, every_board, imported, rows_in, try_import
from tests.support.own_workers import own_worker
from tests.support.site import change, confirming, worked

KEPT = Path(__file__).parents[3] / "kept"


def test_every_table_of_a_challenge_is_exported_or_left_out_on_purpose():
    theirs, models = {Challenge}, apps.get_models(include_auto_created=True)
    while more := {one for one in models if any(key.related_model in theirs for key in one._meta.fields)} - theirs:
        theirs |= more
    exported = [table.model for table in tables()]
    undecided = {one._meta.label for one in theirs - {*exported, *left_out()} if not issubclass(one, Build)}
    assert not undecided, "List each in its app's exported.py, or in archives/moving/tables.py."
    assert not set(exported) & left_out().keys()
    for place, table in enumerate(tables()):
        for column, field in fields_of(table).items():
            is_private = re.search("password|secret|token|digest|email$|_key$", column)
            assert not is_private or f"{table.name}.{column}" == "teams.admission.email", f"{table.name}.{column}"
            # An import inserts the tables in this order, and can only fill in later what may be empty.
            known = [get_user_model(), *(exported if field.null else exported[:place])]
            assert field.related_model in (None, *known), f"{table.name}.{column}"


def test_another_site_shows_the_same_boards_and_can_go_on(played, board, challenge, folder, olga, person, team_up):
    team_up("ada", "eve")
    earlier = timezone.now()
    with editing(folder) as document:
        document["tracks"][0]["cap"] = 13
    publish_folder(folder, tracks_only=True)
    board.refresh_from_db()
    rescores.start(olga, board)
    run_queued_here()
    board.refresh_from_db()
    rescores.switch(olga, board, board.pending_version.sha256)
    merged = [played["bob"].pk, played["ada"].pk]
    Consensus.objects.create(board=board, version=board.version, split="public", merged=merged, state="done")
    before = every_board(olga, challenge)
    assert all(row["interval"] for rows in before.values() for row in rows)

    files = bundle(olga, challenge, "export")
    moved = imported(nina := person("nina"), files)

    assert every_board(nina, moved) == before
    assert every_board(nina, moved, earlier) == every_board(olga, challenge, earlier) != before
    assert moved.boards().get().placed_at == challenge.boards().get().placed_at
    counts = [json.loads(one["export.json"])["rows"] for one in (files, bundle(nina, moved, "export"))]
    added = {table: more for table, count in counts[1].items() if (more := count - counts[0].get(table, 0))}
    assert added == {"audit.event": 1, "people": 1, "teams.admission": 4}  # the import, who did it, and the links
    theirs = Submission.objects.filter(team__challenge=moved)
    assert [one.sha256 for one in Consensus.objects.get(board__round__challenge=moved).sources()] == [
        played[name].sha256 for name in ("bob", "ada")
    ]
    assert all(read_blob(one.sha256, one.stored_in) for one in theirs)
    said = f"olga (imported {moved.pk}) disqualified submission {theirs.get(team__name='mallory').pk} of"
    assert str(moved.events.get(action="disqualified")).startswith(said)
    assert (moved.state, list(moved.organizers.all()), moved.cited_authors()) == ("draft", [nina], ["olga"])

    # A name that matches gives nothing.
    change(moved, state="invitation")
    assert not Viewer(person("ada"), moved).may_see_challenge
    assert not any(one.user.is_active or one.user.has_usable_password() for one in moved.memberships.all())


def test_an_import_can_be_undone_until_someone_submits(
    challenge, submit, olga, person, django_capture_on_commit_callbacks
):
    sent = submit("ada", score=True).submission
    files, nina = bundle(olga, challenge, "export"), person("nina")
    accounts, moved = get_user_model().objects.count(), imported(nina, files)
    with pytest.raises(NeedsConfirmation) as asked:
        lifecycle.delete(nina, moved)
    with django_capture_on_commit_callbacks(execute=True):
        lifecycle.delete(nina, moved, asked.value.token)
    assert (get_user_model().objects.count(), Challenge.objects.get()) == (accounts, challenge)
    assert read_blob(sent.sha256)

    moved = change(imported(nina, files), state="public")
    assert submit("ada", on=moved.boards().get()).submission.team.name == "ada 2"
    with pytest.raises(NotAccepted, match="cannot be deleted"):
        lifecycle.delete(nina, moved)


def test_after_a_move_each_person_takes_their_place_by_a_new_link(challenge, submit, olga, person, client):
    submit("eve", range(5), score=True)  # who was never invited
    roster = "Name,ID,Email,Team\nAda L,1,ada@example.org,Red\nBob M,2,bob@example.org,Red\n"
    rosters.import_roster(olga, change(challenge, state="invitation"), roster)
    old_link = invitations.invitees(challenge)[0].link
    invitations.use_link(person("ada"), old_link.strip("/").rpartition("/")[2])
    submit("ada", score=True)
    moved = change(imported(nina := person("nina"), bundle(olga, challenge, "export")), state="invitation")

    def grades(organizer, of):
        rows = gradebook(Viewer(organizer, of), of.boards().get()).rows
        return [(one.name, one.id, one.email, one.team, one.status, one.score) for one in rows]

    assert grades(nina, moved) == grades(olga, challenge)
    assert not Viewer(person("ada"), moved).may_see_challenge
    # Neither a roster that is imported again nor a new link loses the place.
    rosters.import_roster(nina, moved, roster.replace("Ada L", "Ada Lovelace"))
    confirming(invitations.replace_link, nina, invitations.find_invited(moved, "1"))
    adas, bobs, eves = (one.link for one in invitations.invitees(moved))

    def use(name, link):
        client.force_login(person(name))
        return client.post(link, follow=True).text

    for link in (adas, eves):  # The wrong account gives the place back.
        assert "You are taking part" in use("zed", link)
        confirming(invitations.replace_link, nina, invitations.find_invited(moved, "zed"))
        assert not Viewer(person("zed"), moved).may_see_challenge
    adas, bobs, eves = (one.link for one in invitations.invitees(moved))
    assert "You are taking part" in use("ada.l", adas)
    assert "Another account has used this link" in use("mallory", adas)
    assert "you already take part in Red" in use("ada.l", eves)
    assert "You are taking part" in use("bob.m", bobs)
    assert "You are taking part" in use("eve.n", eves)
    members = moved.memberships.order_by("user__username").values_list("user__username", "team__name")
    assert list(members) == [("ada.l", "Red"), ("bob.m", "Red"), ("eve.n", "eve")]
    assert not any(one.link for one in invitations.invitees(moved))
    ada, bob, eve = grades(nina, moved)
    assert ada[3:] == bob[3:] == grades(olga, challenge)[0][3:] != eve[3:]
    with pytest.raises(NotAccepted, match="cannot be deleted"):
        lifecycle.delete(nina, moved)


def test_it_holds_no_secret_and_what_waited_is_scored(board, challenge, submit, olga, person, with_mail, settings):
    ada = with_mail("ada")
    ada.set_password("correct horse")
    ada.save()
    Token.issue(ada, "laptop")
    own_worker(challenge, "lab")
    RegistryLogin.objects.create(challenge=challenge, person=ada, registry="r", encrypted_password="ciphertext")
    change(submit("ada"), log="a traceback")
    files = bundle(olga, challenge, "export")
    secrets = [ada.password, ada.tokens.get().digest, challenge.worker_tokens.get().digest, settings.SECRET_KEY]
    for secret in (*secrets, "ciphertext", "ada@example.org", "a traceback"):
        assert not any(secret.encode() in content for content in files.values()), secret
    waiting = Submission.objects.get(team__challenge=imported(person("nina"), files)).current_evaluation()
    assert waiting.due_at <= timezone.now()
    assert worked(waiting).state == "scored"


@pytest.mark.parametrize("name", ["export-1-selection", "export-1-prompting"])
def test_an_export_of_an_earlier_release_still_opens(db, sent, person, name):
    """Each was made by `organize export`, beside its boards as that site had them. Never make one again."""
    now = every_board(nina := person("nina"), imported(nina, (KEPT / f"{name}.zip").read_bytes()))
    for key, rows in json.loads((KEPT / f"{name}.json").read_text()).items():
        for row, was in zip(now[key], rows, strict=True):
            assert {field: row[field] for field in was} == was | {"interval": pytest.approx(was["interval"])}


def edited(files, table, place=0, **changes):
    rows = rows_in(files, table)
    rows[place] |= changes
    return files | {f"rows/{table}.jsonl": "".join(f"{json.dumps(row)}\n" for row in rows).encode()}


def recounted(files, **changes):
    manifest = json.loads(files["export.json"])
    manifest["rows"] |= changes.pop("rows", {})
    return files | {"export.json": json.dumps(manifest | changes).encode()}


def expanding(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export.json", files["export.json"])
        archive.writestr("zeros", bytes(2**21))
    return content.getvalue()


def test_a_file_that_is_wrong_in_any_way_imports_nothing(challenge, submit, olga, person, monkeypatch):
    submit("ada", score=True)
    submit("bob", range(5), score=True)
    files, nina = bundle(olga, challenge, "export"), person("nina")
    monkeypatch.setattr(reading, "_ALWAYS_ALLOWED", 2**20)
    anothers = store_bytes(b"another challenge's hidden labels")["sha256"]
    [version], own = rows_in(files, "hosting.trackversion"), rows_in(files, "submissions.submission")[0]["sha256"]
    result, sent = rows_in(files, "submissions.score")[0]["result"], "submissions.submission"
    endless = {"kind": "table", "title": "", "columns": [{"name": "a", "title": "", "decimals": 10**9}], "rows": []}
    faults = [
        (b"not a zip", "this is not a zip"),
        (pack(files)[:-100], "this is not a zip, or it is damaged"),
        ({"pets/challenge.yaml": b""}, "a challenge folder, which you can publish"),
        (files | {"../outside": b""}, "points outside"),
        (expanding(files), "expands to more than"),
        (recounted(files, format=2), "reads exports of format 1, not 2"),
        (recounted(files, rows={"accounts.user": 1}), "the table accounts.user"),
        (recounted(files, rows={"teams.team": 10**7}), "more than 5,000,000 rows"),
        (recounted(files, rows={"teams.team": 1}), "counts fewer rows"),
        (recounted(files, rows={"teams.team": 3}), "counts more rows"),
        (edited(files, sent, sha256=anothers), f"lacks files/{anothers}"),
        (edited(files, sent, sha256=anothers) | {f"files/{anothers}": b"a guess"}, "does not match its hash"),
        (files | {f"files/{own}": b"id\np1\n"}, "does not match its hash"),
        (edited(files, sent, sha256="../../secret-key"), "no hash"),
        (edited(files, sent, container={"kind": "archive", "mlcube": anothers}), f"lacks files/{anothers}"),
        (edited(files, sent, stored_in="uploads/1"), "names a folder of the store"),
        (edited(files, sent, code_url="javascript:alert(1)"), "code_url must be a web address"),
        (edited(files, sent, method="a\0b"), "NUL"),
        (edited(files, sent, team_id=10**6), "refers to teams.team 1000000, which the export lacks"),
        (edited(files, sent, submitted_by_id=nina.pk), f"refers to accounts.user {nina.pk}"),
        (edited(files, "hosting.challenge", state="public"), 'does not know the column "state"'),
        (edited(files, "hosting.round", zone="Nowhere"), "Nowhere"),
        (edited(files, "hosting.round", opens_at="0001-01-01T00:00Z"), "opens_at must be a time"),
        (edited(files, "hosting.trackversion", definition=version["definition"] | {"cap": 2}), "not match its hash"),
        (edited(files, "hosting.trackversion", hidden=[]), 'does not know the column "hidden"'),
        (edited(files, "submissions.score", result=result | {"details": {"a": endless}}), "cannot be drawn"),
        (edited(files, "submissions.resamples", values="AAAAAA=="), "1,000 numbers"),
        (edited(files, "audit.event", action="made-up"), "audit.event.jsonl, line 1"),
        # These two show only once rows are in the database.
        (edited(files, "teams.team", 1, name="ada"), "contradict each other"),
        (edited(files, "submissions.evaluation", is_current=False), "a submission has no evaluation"),
    ]
    models = [get_user_model(), *(table.model for table in tables())]
    before = [model._base_manager.count() for model in models]
    for content, words in faults:
        job = try_import(nina, content)
        assert (job.state, words in job.problem) == ("rejected", True), (words, job.problem, job.log)
        assert job.problem.startswith("Nothing was imported: ")
    assert [model._base_manager.count() for model in models] == before

    # A board is derived from the scores, whatever the file says of it.
    moved = imported(nina, edited(files, "leaderboards.placing", value=7, signed_score=7))
    assert every_board(nina, moved) == every_board(olga, challenge)


def test_in_a_browser(challenge, console):
    waiting = console("console-results", kind="export")
    assert "The export is being made" in waiting.text
    assert console("console-results", kind="export").context["bundle"] == waiting.context["bundle"]
    made = worked(waiting.context["bundle"])
    assert "Download the export" in console("console-bundle", made.pk).text
    content = console("console-bundle-file", made.pk).getvalue()
    assert "olga exported the whole challenge" in str(challenge.events.latest("pk"))

    def send(name):
        return console.client.post("/import-challenge/", {"name": name, "export": SimpleUploadedFile("e.zip", content)})

    assert "There is already a challenge named pets" in send("pets").text
    address = send("moved").url
    assert send("moved").url == address
    worked(Import.objects.get())
    assert "imported, as a draft" in console.client.get(address, follow=True).text


def test_spent_data_stays_spent_after_its_round_is_reopened(challenge, board, olga, person):
    spent = {"sha256": board.version.hidden[0], "round_title": "Round 1"}
    SpentFile.objects.create(challenge=challenge, **spent)
    moved = imported(person("nina"), bundle(olga, challenge, "export"))
    assert list(SpentFile.objects.filter(challenge=moved).values("sha256", "round_title")) == [spent]
