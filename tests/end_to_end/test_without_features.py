"""Each feature could be deleted with its folder: the site works in a process that can import none of them."""

import os
import subprocess
import sys

FEATURES = [
    f"datajoust_challenges.{name}"
    for name in (
        "archives",
        "browsing",
        "containers",
        "discussion",
        "harvest",
        "kits",
        "own_workers",
        "prompting",
        "review",
        "webhooks",
    )
]
PAGES = ["overview", "rules", "data", "tracks", "announcements", "leaderboard", "submit", "my-submissions", "team"]


def test_the_site_scores_an_upload_and_shows_its_pages_without_any_feature(tmp_path):
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    done = subprocess.run([sys.executable, "-m", __name__, tmp_path], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-5000:]
    assert done.stdout.strip().endswith("All is there.")


def start_without_features():
    os.environ.pop("TEST_DEPLOYMENT", None)
    sys.modules.update(dict.fromkeys(FEATURES))  # which makes importing them fail

    import django
    from django.core.management import call_command

    from tests import settings

    settings.INSTALLED_APPS = [app for app in settings.INSTALLED_APPS if app not in FEATURES]
    settings.ALLOWED_HOSTS = ["testserver"]
    django.setup()
    call_command("migrate", verbosity=0)


def use_the_site(scratch):
    from django.contrib.auth import get_user_model
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.test import Client
    from django.urls import reverse

    import datajoust_platform.server.services  # noqa: F401
    from datajoust_challenges.console.pages import TABS
    from datajoust_challenges.hosting.folders import publish_folder
    from datajoust_challenges.hosting.rounds import close_now
    from datajoust_challenges.submissions.models import Submission
    from datajoust_challenges.upkeep import keep_up
    from datajoust_platform.accounts.services import delete_account
    from datajoust_worker.tasks import run_queued_here
    from tests.support import id_list, selection_folder
    from tests.support.site import confirming

    challenge = publish_folder(selection_folder(scratch / "pets")).challenge
    ada, olga = (get_user_model().objects.create(username=name) for name in ("ada", "olga"))
    challenge.organizers.add(olga)
    (participant := Client()).force_login(ada)
    (organizer := Client()).force_login(olga)

    def page(client, address):
        response = client.get(address, follow=True)
        assert response.status_code == 200, address
        return response.text

    upload = SimpleUploadedFile("entry.csv", id_list(range(12)))
    participant.post(reverse("submit", args=["pets"]), {"upload": upload})
    run_queued_here()
    keep_up()
    submission = Submission.objects.get(team__name="ada")
    assert 'id="score"' in page(participant, submission.get_absolute_url())
    assert ">ada</a>" in page(participant, submission.board.get_absolute_url())
    for route in PAGES:
        page(participant, reverse(route, args=["pets"]))
    assert "Download the kit" not in page(participant, reverse("data", args=["pets"]))
    assert "/kit" not in page(participant, "/api/v1/openapi.json")
    confirming(close_now, olga, challenge.current_round())
    for tab in TABS:
        page(organizer, reverse(tab.route, args=["pets"]))
    page(organizer, reverse("console-team", args=["pets", submission.team_id]))
    page(organizer, reverse("console-submission", args=["pets", submission.pk]))
    delete_account(ada)
    page(organizer, "/")


if __name__ == "__main__":
    from pathlib import Path

    start_without_features()
    use_the_site(Path(sys.argv[1]))
    print("All is there.")
