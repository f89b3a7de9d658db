import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.core.cache import cache
from django.core.files.storage import storages
from django.core.management import call_command
from django.db import connection

from datajoust import Refused
from datajoust_challenges.base import blobs
from datajoust_challenges.submissions.models import Resamples
from datajoust_challenges.transfers import uploads
from datajoust_challenges.transfers.models import Upload
from datajoust_platform.backups import folders, hold, rows

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _store_of_its_own(settings, tmp_path):
    """Other tests leave files in theirs."""
    from datajoust_platform.storage import ensure_bucket

    default = settings.STORAGES["default"]
    place = {"bucket_name": f"{settings.S3_BUCKET}-backups"} if settings.S3_BUCKET else {"location": tmp_path / "files"}
    settings.STORAGES = settings.STORAGES | {"default": default | {"OPTIONS": default["OPTIONS"] | place}}
    if settings.S3_BUCKET:
        ensure_bucket(storages["default"])
    yield
    empty_store()


def empty_store():
    for name in list(storages["default"].names()):
        storages["default"].delete(name)


def everything():
    tables = {
        model._meta.label: [
            [bytes(value) if isinstance(value, memoryview) else value for value in row]
            for row in model._base_manager.order_by("pk").values_list()
        ]
        for model in apps.get_models(include_auto_created=True)
    }
    return tables, {name: b"".join(blobs.chunks(name)) for name in storages["default"].names()}


def empty_site():
    call_command("flush", interactive=False)
    empty_store()


def restore(folder, with_new_key=False):
    folders.restore(folder, folders.verified(folder), with_new_key=with_new_key)


def elsewhere(work):
    def run():
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


def test_every_row_and_file_comes_back_as_it_was(submit, olga, person, tmp_path):
    first = submit("ada", score=True)
    submit("bob", ["nobody"])
    SocialAccount.objects.create(
        user=olga, provider="sso", uid="ü", extra_data={"a": [None, 1e-300]}
    )  # automatic times
    olga.authenticator_set.create(type="totp", data={"secret": "A" * 32})
    blobs.store_bytes(b"")
    before = everything()
    assert Resamples.objects.exists()
    folders.back_up(folder := tmp_path / "backup")
    assert (everything(), stat.S_IMODE(folder.stat().st_mode)) == (before, 0o700)
    with pytest.raises(Refused, match="already has data"):
        restore(folder)
    empty_site()
    restore(folder)
    assert everything() == before
    assert submit("eve", score=True).pk > first.pk + 1


def test_a_backup_is_of_one_moment_though_the_site_writes_and_discards(person, tmp_path, monkeypatch):
    with (tmp_path / "file").open("w+b") as file:
        file.write(b"content")
        sha256 = uploads.keep(person("ada"), file)
    dump, done = rows.dump, []

    def meanwhile():
        uploads.discard(Upload.objects.get())
        uploads.begin(person("late"), "a" * 64, 1)

    def dump_while_the_site_works(table, file):
        done or done.append(elsewhere(meanwhile))
        return dump(table, file)

    monkeypatch.setattr(rows, "dump", dump_while_the_site_works)
    folders.back_up(tmp_path / "backup")
    assert (Upload.objects.get().user.username, list(storages["default"].names())) == ("late", [])
    empty_site()
    restore(tmp_path / "backup")
    assert (Upload.objects.get().sha256, Upload.objects.get().user.username) == (sha256, "ada")
    assert b"".join(blobs.chunks(Upload.objects.get().parts[0])) == b"content"


def test_a_backup_that_fails_leaves_nothing_and_one_at_a_time_runs(tmp_path, monkeypatch):
    (place := tmp_path / "backups").mkdir()
    with hold.holding_deleted_files(), pytest.raises(Refused, match="Another backup"):
        folders.back_up(place / "a")
    monkeypatch.setattr(folders, "_write_files", lambda folder: cache.clear() or [])
    with pytest.raises(Refused, match="Run it again"):
        folders.back_up(place / "a")
    with pytest.raises(Refused, match="exists"):
        folders.back_up(place)
    assert list(place.iterdir()) == []


def test_a_backup_removes_what_a_killed_one_left_and_nothing_else(tmp_path):
    names = ["killed.abcd1234.partial", "running.abcd1234.partial", "notes.partial"]
    for name in names:
        (tmp_path / "backups" / name / "rows").mkdir(parents=True)
    with folders._locking(tmp_path / "backups" / names[1]):
        folders.back_up(tmp_path / "backups/new")
    assert {path.name for path in (tmp_path / "backups").iterdir()} == {"new", *names[1:]}


@pytest.mark.any_database
def test_what_cannot_be_restored_is_refused_before_anything_changes(person, tmp_path, monkeypatch):
    person("ada")
    name = f"blobs/{(sha256 := blobs.store_bytes(b'content')['sha256'])[:2]}/{sha256}"
    whole = tmp_path / "whole"
    assert folders.back_up(whole).damaged == []
    empty_site()
    manifest = json.loads((whole / "backup.json").read_text())
    damage = {
        "is no backup": ("backup.json", None),
        "is damaged, or from a newer": ("backup.json", json.dumps(manifest | {"format": 2})),
        "with the migration jobs.9999": ("backup.json", json.dumps(manifest | {"migrations": [["jobs", "9999"]]})),
        "its tables are not": ("backup.json", json.dumps(manifest | {"tables": {}})),
        "cannot hold the path": ("backup.json", json.dumps(manifest | {"sha256": manifest["sha256"] | {"../a": ""}})),
        "cannot hold the path '/a'": ("backup.json", json.dumps(manifest | {"sha256": {"files//a": ""}})),
        f"{sha256} is missing, or does not match": (f"files/{name}", "other"),
        "accounts.user.jsonl.gz is missing": ("rows/accounts.user.jsonl.gz", None),
    }
    for number, (message, (path, text)) in enumerate(damage.items()):
        broken = shutil.copytree(whole, tmp_path / str(number))
        (broken / path).unlink() if text is None else (broken / path).write_text(text)
        with pytest.raises(Refused, match=message):
            restore(broken)
    monkeypatch.setenv("DATAJOUST_SECRET_KEY", "another")
    with pytest.raises(Refused, match="--new-key"):
        restore(whole)
    assert (rows.table_in_use(), list(storages["default"].names())) == (None, [])
    restore(whole, with_new_key=True)
    assert rows.table_in_use() == "accounts.user"
    with (whole / "secret-key").open("rb") as other_content:
        storages["default"].save(name, other_content)
    assert folders.back_up(tmp_path / "of damage").damaged == [name]


def test_a_backup_from_the_wrong_store_is_noticed(submit, tmp_path):
    submit("ada")
    assert not folders.back_up(tmp_path / "right").lacks_files
    empty_store()
    assert folders.back_up(tmp_path / "wrong").lacks_files


@pytest.mark.any_database
def test_an_embedded_site_in_the_same_home_keeps_its_key(settings, tmp_path, monkeypatch):
    folders.back_up(tmp_path / "backup")
    monkeypatch.delenv("DATAJOUST_SECRET_KEY", raising=False)
    monkeypatch.setenv("DATAJOUST_HOME", str(tmp_path))
    settings.HOME, settings.SECRET_KEY = tmp_path, "the other site's"
    (tmp_path / "datajoust.sqlite3").touch()
    with pytest.raises(Refused, match="holds another site"):
        restore(tmp_path / "backup")
    assert not (tmp_path / "secret-key").exists()
