import io
import os
import stat
import subprocess
import sys

import pytest
from django.core.files.storage import storages
from django.core.management import call_command

from datajoust_platform.demo import speech
from datajoust_platform.storage import LocalStore
from tests.support import ROOT


def test_sign_up_and_sign_in_need_no_mail(db, client, mailoutbox):
    password = {"password1": "horse-battery", "password2": "horse-battery"}
    assert client.post("/accounts/signup/?next=/x/", {"username": "ada", **password}).url == "/x/"
    client.post("/accounts/logout/")
    assert "Sign out" not in client.get("/").text
    client.post("/accounts/login/", {"login": "ADA", "password": "horse-battery"})
    assert "Sign out" in client.get("/").text
    assert mailoutbox == []
    assert "sends no e-mail" in client.get("/accounts/password/reset/").text


def test_healthz_names_what_is_down(db, client, monkeypatch):
    assert client.get("/healthz").status_code == 200
    monkeypatch.setattr(storages["default"], "probe", lambda: 1 / 0)
    response = client.get("/healthz")
    assert (response.status_code, response.text) == (503, "The file store does not answer.\n")


def test_migrations_match_the_models(db):
    output = io.StringIO()
    call_command("makemigrations", check=True, dry_run=True, stdout=output)
    assert "No changes" in output.getvalue()


@pytest.mark.slow
@pytest.mark.any_database
def test_manage_py_works_in_a_new_home_from_any_folder(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("DATAJOUST_", "DJANGO_"))}
    environment |= {"DATAJOUST_HOME": str(tmp_path / "home"), "DJANGO_SUPERUSER_PASSWORD": "horse-battery"}
    for command in ("check", "migrate", "createsuperuser --no-input --username root --email root@example.org"):
        arguments = [sys.executable, ROOT / "manage.py", *command.split()]
        subprocess.run(arguments, env=environment, cwd=tmp_path, check=True, capture_output=True)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert stat.S_IMODE((tmp_path / "home/secret-key").stat().st_mode) == 0o600


def test_a_write_that_fails_leaves_no_file(tmp_path):
    class Failing(io.BytesIO):
        def read(self, size=-1):
            if self.tell():
                raise OSError("No space left on device")
            return super().read(size)

    with pytest.raises(OSError, match="No space"):
        LocalStore(tmp_path).save("blobs/a", Failing(b"half"))
    assert list((tmp_path / "blobs").iterdir()) == []


def test_the_demo_embeddings_and_recordings_stay_under_two_megabytes():
    assert 0 < sum(path.stat().st_size for path in speech.DATA.iterdir()) < 2 * 10**6
